"""Fetching and authorizing runs and baselines. What a viewer may not see is a 404."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.baselines.models import Baseline, Run
from shroom_platform.competitions.models import Competition
from shroom_platform.web import lookups


def run(competition: Competition, pk: int) -> Run:
    """Return a run of a competition that the viewer is known to organize."""
    return get_object_or_404(Run, pk=pk, track__competition=competition)


def downloadable_baseline(viewer: Viewer, pk: int) -> Baseline:
    """Return a baseline whose predictions file the viewer may download."""
    found = lookups.baseline(viewer, pk)
    if not permissions.can_get_baseline_file(viewer, found):
        raise Http404
    return found


def organized_baseline(viewer: Viewer, pk: int) -> Baseline:
    """Return a baseline of a competition that the viewer organizes."""
    found = lookups.baseline(viewer, pk)
    if not permissions.can_organize(viewer, found.submission.competition):
        raise Http404
    return found
