"""Serving one image, or all of a split's as a zip."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response

from shroom_platform.accounts.models import User
from shroom_platform.datasets.images.models import Image
from shroom_platform.web.http import UserRequest, download, signed_in
from shroom_platform.web.images import lookups


@signed_in
def datapoint_image(
    request: UserRequest, slug: str, split: str, track: str, number: int
) -> HttpResponseBase:
    return _shown(request, lookups.datapoint_image(request.user, slug, split, track, number))


@signed_in
def assigned_image(request: UserRequest, slug: str, pk: int) -> HttpResponseBase:
    return _shown(request, lookups.assigned_image(request.user, slug, pk))


def _shown(request: HttpRequest, image: Image) -> HttpResponseBase:
    """Return the image. A browser may keep it, but must ask again, so that access is checked."""
    etag = f'"{image.digest}"'
    response = get_conditional_response(request, etag) or HttpResponse(
        bytes(image.content), content_type=image.media_type
    )
    response["ETag"], response["Cache-Control"] = etag, "private, no-cache"
    return response


@signed_in
def download_images(request: UserRequest, slug: str, split: str, track: str) -> HttpResponseBase:
    return images_download(request.user, slug, split, track)


def images_download(user: User, slug: str, split: str, track: str) -> HttpResponseBase:
    """Return the response that downloads a split's images, for pages and the API alike."""
    found = lookups.split_images(user, slug, split, track)
    return download(f"{found.split}.images.zip", found.as_zip(), "application/zip")
