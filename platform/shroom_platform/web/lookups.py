"""Fetching what routes ask for. Whatever is missing, or hidden from the viewer, is a 404."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import rankings_for, view_board, view_overall
from shroom_platform.baselines.models import Baseline
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.overall import OverallTable
from shroom_platform.boards.view import BoardView
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Submission


def competitions(viewer: Viewer) -> list[Competition]:
    """Return the competitions that the viewer may see."""
    return [c for c in Competition.objects.all() if permissions.can_see_competition(viewer, c)]


def competition(viewer: Viewer, slug: str) -> Competition:
    """Return the competition with this slug, if the viewer may see it."""
    found = Competition.objects.filter(slug=slug).first()
    if found is None or not permissions.can_see_competition(viewer, found):
        raise Http404
    return found


def organized_competition(viewer: Viewer, slug: str) -> Competition:
    """Return the competition with this slug, if the viewer may act as its organizer."""
    found = competition(viewer, slug)
    if not permissions.can_organize(viewer, found):
        raise Http404
    return found


def phases(viewer: Viewer, competition: Competition) -> list[Phase]:
    """Return the competition's phases that the viewer may see."""
    return [phase for phase in competition.phases.all() if permissions.can_see_phase(viewer, phase)]


def splits(viewer: Viewer, competition: Competition) -> list[Split]:
    """Return the competition's splits whose names and sizes the viewer may see."""
    return [s for s in Split.objects.of(competition) if permissions.can_know_of_split(viewer, s)]


def readable_split(viewer: Viewer, competition: Competition, slug: str, track: str) -> Split:
    """Return a split of a track, if the viewer may read its datapoints."""
    found = get_object_or_404(Split.objects.of(competition), slug=slug, track__slug=track)
    if not permissions.can_see_inputs(viewer, found):
        raise Http404
    return found


def boards(viewer: Viewer, competition: Competition) -> list[Board]:
    """Return the boards of the phases that the viewer may see. Their rows may still be hidden."""
    return [b for b in boards_of(competition) if permissions.can_see_phase(viewer, b.phase)]


def board(viewer: Viewer, competition: Competition, phase: str, track: str) -> Board:
    """Return the board of a phase and track, if the viewer may see the phase."""
    for found in boards(viewer, competition):
        if (found.phase.slug, found.track.slug) == (phase, track):
            return found
    raise Http404


def board_view(
    viewer: Viewer, slug: str, phase: str, track: str, metric: str = OVERALL, *, live: bool = False
) -> BoardView:
    """Return a board's rows as the viewer may see them, if it has a ranking by this metric."""
    found = board(viewer, competition(viewer, slug), phase, track)
    if metric not in rankings_for(viewer, found, live=live):
        raise Http404
    return view_board(viewer, found, metric, live=live)


def overall(
    viewer: Viewer, slug: str, phase: str, metric: str = OVERALL, *, live: bool = False
) -> OverallTable:
    """Return a phase's table of all tracks as the viewer may see it, if it has this ranking."""
    own = [b for b in boards(viewer, competition(viewer, slug)) if b.phase.slug == phase]
    ranked = [each for each in own if metric in rankings_for(viewer, each, live=live)]
    if not ranked:
        raise Http404
    return view_overall(viewer, ranked, metric, live=live)


def baseline(viewer: Viewer, pk: int) -> Baseline:
    """Return a baseline, if the viewer may see it."""
    found = get_object_or_404(Baseline.objects.select_related("submission__competition"), pk=pk)
    if not permissions.can_see_baseline(viewer, found):
        raise Http404
    return found


def submission(viewer: Viewer, pk: int) -> Submission:
    """Return a submission with its entries, if the viewer is in its team or organizes."""
    found = get_object_or_404(Submission.objects.with_entries(), pk=pk)
    if not permissions.can_see_submission(viewer, found):
        raise Http404
    return found


def own_submission(viewer: Viewer, pk: int) -> Submission:
    """Return a submission of the viewer's own team. Organizing gives no right to act for it."""
    found = submission(viewer, pk)
    if not permissions.is_sender(viewer, found):
        raise Http404
    return found
