"""What the pages of analysis share."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse

from shroom_platform.boards.staleness import gold_label
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import SplitVersion
from shroom_platform.studies.systems import Datapoints
from shroom_platform.web.boards.views import board_tabs
from shroom_platform.web.http import competition_page, download
from shroom_platform.web.studies.lookups import exhibit_among
from shroom_scoring.kinds.datapoints import Fields


def item_card(
    datapoints: Datapoints, position: int, entry: int | None, prediction: Any = None
) -> Fields:
    """Return one datapoint for `studies/_item.html`, with a link if its version is current."""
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
    version: SplitVersion | None = None,
) -> HttpResponseBase:
    """Render `studies/TEMPLATE.html`, or send the exhibit that `?csv=` names as a file.

    `version` is the one that the page's figures are on, if that may not be the current one.
    """
    version = version or board.split.version
    label = gold_label(board, version)
    if name := request.GET.get("csv"):
        stem = f"{board.phase}.{board.track}.{name}"
        if label:
            stem += f".version-{version.number}"
        return download(f"{stem}.csv", [exhibit_among(exhibits, name).as_file("csv")])
    frame = board_tabs(request.user, board) | {"gold_label": label} | context
    return competition_page(request, board.track.competition, f"studies/{template}.html", frame)
