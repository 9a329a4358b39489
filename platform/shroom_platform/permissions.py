"""Who may do and see what. Pages, API and commands ask here, and nowhere else."""

from django.contrib.auth.models import AnonymousUser

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Submission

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
    team = submission.team
    return can_organize(viewer, team.competition) or team.members.filter(user=viewer).exists()
