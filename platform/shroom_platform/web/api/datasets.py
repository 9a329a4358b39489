"""The API route that downloads a split."""

from typing import Any

from django.http.response import HttpResponseBase
from ninja import Router

from shroom_platform.access.gold import SplitView
from shroom_platform.web import lookups
from shroom_platform.web.api.accounts import ApiUserRequest
from shroom_platform.web.api.schemas import refusals
from shroom_platform.web.http import split_download
from shroom_platform.web.images.views import images_download

router = Router(tags=["Data"])


@router.get(
    "/competitions/{slug}/data/{split}/{track}",
    response={200: list[dict[str, Any]], **refusals(401, 404, 422)},
    summary="Download a split",
)
def data(
    request: ApiUserRequest,
    slug: str,
    split: str,
    track: str,
    spelling: str = "",
    gold: bool = True,
    format: str = "json",
) -> HttpResponseBase:
    """The whole split in the task's own columns, with those that you may see.

    `format` is `json`, for one array, `jsonl`, `csv`, `tsv` or `parquet`.
    `spelling` is `release`, the default,
    or one that the task names. `gold=false` leaves the labels out.
    """
    competition = lookups.competition(request.auth, slug)
    found = lookups.readable_split(request.auth, competition, split, track)
    view = SplitView.for_viewer(request.auth, found, want_gold=gold)
    return split_download(request.auth, view, spelling, format or "json")


@router.get(
    "/competitions/{slug}/data/{split}/{track}/images",
    response={200: None, **refusals(401, 404)},
    summary="Download a split's images",
)
def images(request: ApiUserRequest, slug: str, split: str, track: str) -> HttpResponseBase:
    """A zip of the images that the split's datapoints name, under those names."""
    return images_download(request.auth, slug, split, track)
