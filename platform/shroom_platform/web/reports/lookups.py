"""Fetching and authorizing what analysis pages are about. What a viewer may not see is a 404."""

from collections.abc import Iterable

from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import score_id_on
from shroom_platform.boards.view import BoardView
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board
from shroom_platform.jobs.models import State
from shroom_platform.reports.models import Report
from shroom_platform.reports.studies import Choice, choice_for
from shroom_platform.reports.systems import criterion_names
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.web import lookups
from shroom_scoring.metrics import Metric

_LONGEST_ID = 18
"""The most digits that are sure to fit in a database's integer."""


def pilot_board(viewer: Viewer, slug: str, phase: str, track: str) -> Board:
    """Return a board whose kind of task has a pilot study."""
    board = lookups.board(viewer, lookups.competition(viewer, slug), phase, track)
    if not board.split.kind.analysis().has_pilot_study:
        raise Http404
    return board


def metric_named(view: BoardView, name: str | None) -> Metric:
    """Return one of the board's metrics. With no name, it is the first that ranks the board."""
    for metric in view.metrics:
        if metric.name == (name or view.order[0]):
            return metric
    raise Http404


def criterion_named(board: Board, name: str | None) -> str:
    """Return one of several criteria, by default the first, or "" if the task hasn't several."""
    names = criterion_names(board.split)
    if name and name not in names:
        raise Http404
    return name or names[0]


def choice_of_scores(viewer: Viewer, view: BoardView, first: str, second: str) -> Choice:
    """Return the scores that a comparison's address names by id. Either may be left empty."""
    choice = choice_for(viewer, view, [_score_id_on(view, first), _score_id_on(view, second)])
    if not choice.is_allowed:
        raise Http404
    return choice


def _score_id_on(view: BoardView, text: str) -> int | None:
    """Return the id of the score that the named score's entry has on the board's version."""
    if not text:
        return None
    if not (text.isascii() and text.isdigit() and len(text) <= _LONGEST_ID):
        raise Http404
    if (pk := score_id_on(view, int(text))) is None:
        raise Http404
    return pk


def visible_entries(viewer: Viewer, submission_id: int) -> list[Entry]:
    """Return the entries of a team's or baseline's submission, in the phases the viewer sees."""
    submission = get_object_or_404(Submission.objects.with_entries(), pk=submission_id)
    if not permissions.can_see_submission_or_baseline(viewer, submission):
        raise Http404
    return [e for e in submission.entries.all() if permissions.can_see_phase(viewer, e.phase)]


def entry_among(entries: Iterable[Entry], pk: str | None) -> Entry:
    """Return the entry with this id, or the first one if no id is given."""
    for entry in entries:
        if pk in (None, str(entry.pk)):
            return entry
    raise Http404


def exhibit_among(exhibits: Iterable[Exhibit], name: str) -> Exhibit:
    for exhibit in exhibits:
        if exhibit.name == name:
            return exhibit
    raise Http404


def finished_report(competition: Competition, pk: int) -> Report:
    """Return a finished report of a competition that the viewer is known to organize."""
    return get_object_or_404(competition.reports, pk=pk, state=State.DONE)
