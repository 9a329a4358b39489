"""Listing, browsing and downloading splits and data releases, and the page of one datapoint."""

from urllib.parse import urlencode

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from shroom_platform.access import permissions
from shroom_platform.access.bundles import offered_bundles
from shroom_platform.access.gold import SplitView
from shroom_platform.common.compression import unpack
from shroom_platform.common.stored_json import values_at
from shroom_platform.datasets.downloads import describe_release
from shroom_platform.reports.bundles.downloads import read_bundle
from shroom_platform.reports.systems import entry_name
from shroom_platform.web import lookups
from shroom_platform.web.datasets import lookups as own_lookups
from shroom_platform.web.datasets.lookups import downloadable_bundle
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    signed_in,
    split_download,
)
from shroom_scoring import Refused
from shroom_scoring.problems import printable

PAGE_SIZE = 25


def splits(request: HttpRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    views = [
        SplitView.for_viewer(request.user, split)
        for split in lookups.splits(request.user, competition)
    ]
    context = {
        "views": [(view, describe_release(view.split)) for view in views],
        "can_download": permissions.can_download(request.user, competition),
        "bundles": offered_bundles(request.user, competition),
    }
    return competition_page(request, competition, "datasets/splits.html", context)


@signed_in
def browse(request: UserRequest, slug: str, split: str, track: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    found = lookups.readable_split(request.user, competition, split, track)
    view = SplitView.for_viewer(request.user, found)
    view.record_reading(request.user)
    search = printable(request.GET.get("q", "").strip()[:500])
    page = Paginator(view.rows(search, request.GET), PAGE_SIZE).get_page(request.GET.get("page"))
    system = request.GET.get("system")  # whose predictions the datapoints' pages were showing
    context = {
        "view": view,
        "search": search,
        "system_query": "" if system is None else f"?{urlencode({'system': system})}",
        "filters": [
            (facet, counts, request.GET.get(facet.field)) for facet, counts in view.facets.items()
        ],
        "page": page,
        "items": [view.excerpt(row) for row in page],
    }
    return competition_page(request, competition, "datasets/browse.html", context)


@signed_in
def download_split(request: UserRequest, slug: str, split: str, track: str) -> HttpResponseBase:
    competition = lookups.competition(request.user, slug)
    found = lookups.readable_split(request.user, competition, split, track)
    view = SplitView.for_viewer(request.user, found, want_gold=request.GET.get("gold") != "false")
    spelling, file_format = request.GET.get("spelling"), request.GET.get("format", "json")
    try:
        return split_download(request.user, view, spelling, file_format)
    except Refused as refused:
        raise BadRequest from refused


@signed_in
def datapoint(request: UserRequest, slug: str, split: str, track: str, number: int) -> HttpResponse:
    """Show a datapoint with the prediction of the entry in `?system=`, or else of the newest."""
    competition = lookups.competition(request.user, slug)
    found = lookups.readable_split(request.user, competition, split, track)
    view = SplitView.for_viewer(request.user, found)
    row = own_lookups.datapoint(view, number)
    view.record_reading(request.user)

    entries = own_lookups.recent_entries(request.user, found)
    newest = str(entries[0].pk) if entries else ""
    chosen, prediction = None, None
    if wanted := request.GET.get("system", newest):
        chosen = own_lookups.readable_entry(request.user, found, wanted)
        prediction = values_at(unpack(chosen.packed), [row["key"]]).get(row["key"])
        entries.append(chosen)  # It may be older than those that are offered.
    context = {
        "view": view,
        "item": view.present(row, prediction),
        "systems": {entry.pk: entry_name(entry) for entry in entries},
        "chosen": chosen.pk if chosen else "",
    }
    return competition_page(request, competition, "datasets/datapoint.html", context)


def bundle(request: HttpRequest, slug: str, bundle: str) -> HttpResponseBase:
    found = downloadable_bundle(request.user, lookups.competition(request.user, slug), bundle)
    return download(f"{found.name}.zip", read_bundle(found), "application/zip", is_shared=True)
