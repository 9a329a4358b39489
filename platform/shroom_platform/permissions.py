"""Who may do and see what. Pages, API and commands ask here, and nowhere else."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet

from shroom_platform.accounts.models import User
from shroom_platform.baselines.models import Baseline
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Entry, Submission

Viewer = User | AnonymousUser


def can_import(viewer: Viewer) -> bool:
    return viewer.is_superuser


def can_organize(viewer: Viewer, competition: Competition) -> bool:
    return viewer.is_superuser


def can_see_phase(viewer: Viewer, phase: Phase) -> bool:
    """Covers the phase's boards too."""
    return not phase.is_draft or can_organize(viewer, phase.competition)


def can_know_of_split(viewer: Viewer, split: Split) -> bool:
    """Its name and size."""
    return split.is_released() or can_organize(viewer, split.track.competition)


def can_see_inputs(viewer: Viewer, split: Split) -> bool:
    return viewer.is_authenticated and can_know_of_split(viewer, split)


def can_see_gold(viewer: Viewer, split: Split) -> bool:
    if not can_see_inputs(viewer, split):
        return False
    return split.gold_is_public or can_organize(viewer, split.track.competition)


def can_see_submission(viewer: Viewer, submission: Submission) -> bool:
    """Covers its file and warnings too."""
    if not isinstance(viewer, User):
        return False
    if can_organize(viewer, submission.competition):
        return True
    return submission.team is not None and submission.team.members.filter(user=viewer).exists()


def can_see_baseline(viewer: Viewer, baseline: Baseline) -> bool:
    """Its method and signature."""
    if can_organize(viewer, baseline.submission.competition):
        return True
    phases = [entry.phase for entry in baseline.submission.entries.all()]
    return not baseline.is_removed and any(can_see_phase(viewer, phase) for phase in phases)


def can_get_baseline_file(viewer: Viewer, baseline: Baseline) -> bool:
    """A baseline's predictions become public with the gold."""
    splits = [entry.split for entry in baseline.submission.entries.all()]
    return can_see_baseline(viewer, baseline) and all(can_see_gold(viewer, s) for s in splits)


def readable_entries(viewer: User, split: Split) -> QuerySet[Entry]:
    """Those whose predictions the viewer may see, datapoint by datapoint."""
    allowed = (
        Q(submission__baseline__is_removed=False) if can_see_gold(viewer, split) else Q(pk=None)
    )
    if can_organize(viewer, split.track.competition):
        return split.entries.filter(allowed | Q(submission__team__isnull=False))
    own = Q(submission__team__in=viewer.memberships.values("team"))
    return split.entries.filter(allowed | own, phase__opens_at__isnull=False)


def can_annotate(viewer: Viewer, competition: Competition) -> bool:
    return isinstance(viewer, User) and competition.annotators.filter(user=viewer).exists()
