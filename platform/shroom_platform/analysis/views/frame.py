"""What the pages of analysis share."""

from collections.abc import Iterable
from typing import Any

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse

from shroom_platform import lookups, permissions
from shroom_platform.accounts.models import User
from shroom_platform.analysis.exhibits import Exhibit
from shroom_platform.analysis.systems import Datapoints
from shroom_platform.boards.board import Board
from shroom_platform.boards.views import board_tabs
from shroom_platform.datasets.access import SplitView
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.permissions import Viewer
from shroom_platform.site.http import competition_page, download
from shroom_platform.submissions.models import Submission
from shroom_scoring.datasets import Fields


def board_at(viewer: Viewer, slug: str, phase: str, track: str) -> Board:
    return lookups.board(viewer, lookups.competition(viewer, slug), phase, track)


def can_open(viewer: Viewer, submission: Submission) -> bool:
    """Whether it is a team's or a baseline's."""
    if submission.team_id is None:
        return permissions.can_see_baseline(viewer, submission.baseline)
    return permissions.can_see_submission(viewer, submission)


def datapoints_for(viewer: Viewer, split: Split, version: SplitVersion) -> Datapoints | None:
    """The one way in to slices, curves and results by datapoint, all of which reveal gold."""
    view = SplitView.for_viewer(viewer, split)
    if not (isinstance(viewer, User) and view.shows_gold and version.has_gold):
        return None
    view.note_reading(viewer)
    return Datapoints(split, version)


def card(
    datapoints: Datapoints, position: int, entry: int | None, prediction: Any = None
) -> Fields:
    """The context of `analysis/_item.html`. Only the current version has pages to link to."""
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
    return competition_page(request, board.track.competition, f"analysis/{template}.html", frame)
