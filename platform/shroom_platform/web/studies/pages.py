"""What the pages of analysis share."""

from collections.abc import Iterable
from typing import Any

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse

from shroom_platform.access.permissions import Viewer
from shroom_platform.datasets.boards import Board
from shroom_platform.studies.exhibits import Exhibit
from shroom_platform.studies.systems import Datapoints
from shroom_platform.web import lookups
from shroom_platform.web.boards.views import board_tabs
from shroom_platform.web.http import competition_page, download
from shroom_scoring.kinds.datapoints import Fields


def board_at(viewer: Viewer, slug: str, phase: str, track: str) -> Board:
    return lookups.board(viewer, lookups.competition(viewer, slug), phase, track)


def card(
    datapoints: Datapoints, position: int, entry: int | None, prediction: Any = None
) -> Fields:
    """The context of `studies/_item.html`. Only the current version has pages to link to."""
    split, url = datapoints.split, ""
    if datapoints.version == split.version:
        place = [split.track.competition.slug, split.slug, split.track.slug, position + 1]
        url = f"{reverse('datapoint', args=place)}?system={entry or ''}"
    return {"item": datapoints.present(position, prediction), "url": url}


def analysis_page(
    request: HttpRequest,
    board: Board,
    template: str,
    context: dict[str, Any],
    exhibits: Iterable[Exhibit] = (),
) -> HttpResponseBase:
    if name := request.GET.get("csv"):
        exhibit = next((each for each in exhibits if each.name == name), None)
        if exhibit is None:
            raise Http404
        return download(
            f"{board.phase}.{board.track}.{name}.csv", [exhibit.as_data().as_csv_file()]
        )
    frame = board_tabs(request.user, board) | context
    return competition_page(request, board.track.competition, f"studies/{template}.html", frame)
