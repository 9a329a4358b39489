"""Fetching and authorizing in one step. What a viewer may not see is a 404."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.baselines.models import Baseline
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Submission


def competitions(viewer: Viewer) -> list[Competition]:
    return [c for c in Competition.objects.all() if permissions.can_see_competition(viewer, c)]


def competition(viewer: Viewer, slug: str) -> Competition:
    found = get_object_or_404(Competition, slug=slug)
    if not permissions.can_see_competition(viewer, found):
        raise Http404
    return found


def organized_competition(viewer: Viewer, slug: str) -> Competition:
    found = competition(viewer, slug)
    if not permissions.can_organize(viewer, found):
        raise Http404
    return found


def phases(viewer: Viewer, competition: Competition) -> list[Phase]:
    return [phase for phase in competition.phases.all() if permissions.can_see_phase(viewer, phase)]


def splits(viewer: Viewer, competition: Competition) -> list[Split]:
    return [s for s in Split.objects.of(competition) if permissions.can_know_of_split(viewer, s)]


def readable_split(viewer: Viewer, competition: Competition, slug: str, track: str) -> Split:
    found = get_object_or_404(Split.objects.of(competition), slug=slug, track__slug=track)
    if not permissions.can_see_inputs(viewer, found):
        raise Http404
    return found


def boards(viewer: Viewer, competition: Competition) -> list[Board]:
    return [b for b in boards_of(competition) if permissions.can_see_phase(viewer, b.phase)]


def board(viewer: Viewer, competition: Competition, phase: str, track: str) -> Board:
    for found in boards(viewer, competition):
        if (found.phase.slug, found.track.slug) == (phase, track):
            return found
    raise Http404


def baseline(viewer: Viewer, pk: int) -> Baseline:
    found = get_object_or_404(Baseline.objects.select_related("submission__competition"), pk=pk)
    if not permissions.can_see_baseline(viewer, found):
        raise Http404
    return found


def submission(viewer: Viewer, pk: int) -> Submission:
    found = get_object_or_404(Submission.objects.with_entries(), pk=pk)
    if not permissions.can_see_submission(viewer, found):
        raise Http404
    return found
