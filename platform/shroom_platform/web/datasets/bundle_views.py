"""The download of a data release."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from shroom_platform.bundles.writing import write_bundle
from shroom_platform.web import lookups
from shroom_platform.web.datasets.lookups import downloadable_bundle
from shroom_platform.web.http import download


def bundle(request: HttpRequest, slug: str, bundle: str) -> HttpResponseBase:
    found = downloadable_bundle(request.user, lookups.competition(request.user, slug), bundle)
    return download(f"{found.name}.zip", write_bundle(found), "application/zip")
