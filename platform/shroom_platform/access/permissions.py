"""Who may see and do what. Pages, the API and commands all ask here, and nowhere else."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet

from shroom_platform.accounts.models import User
from shroom_platform.baselines.models import Baseline
from shroom_platform.competitions.models import Attachment, Bundle, Competition, Phase, Results
from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Entry, Submission

Viewer = User | AnonymousUser

OPERATOR = User(username="operator", is_superuser=True)
"""The viewer for work that only organizers can start, and that a job or a command may run.

It has an admin's rights and no account. A page never asks as it: a page has a viewer of its own.
"""


def is_admin(viewer: Viewer) -> bool:
    """Whether the viewer is a site admin, who may create competitions and see the status page."""
    return viewer.is_superuser


def is_organizer(viewer: Viewer, competition: Competition) -> bool:
    """Whether the viewer organizes the competition, even while previewing it as a participant.

    To decide what an organizer may do, ask `can_organize`, which respects the preview.
    """
    return isinstance(viewer, User) and (is_admin(viewer) or competition.pk in viewer.organized_ids)


def is_previewing(viewer: Viewer, competition: Competition) -> bool:
    """Whether the viewer is an organizer who is viewing the competition as a participant."""
    previewed = isinstance(viewer, User) and viewer.previewed == competition.pk
    return previewed and is_organizer(viewer, competition)


def can_organize(viewer: Viewer, competition: Competition) -> bool:
    """Whether the viewer has an organizer's rights now, which a preview suspends."""
    return is_organizer(viewer, competition) and not is_previewing(viewer, competition)


def can_import(viewer: Viewer, slug: str) -> bool:
    """Whether the viewer may import splits under this slug. A new competition takes an admin."""
    competition = Competition.objects.filter(slug=slug).first()
    if competition is None:
        return is_admin(viewer)
    return can_organize(viewer, competition)


def can_annotate(viewer: Viewer, competition: Competition) -> bool:
    """Whether the viewer is one of the competition's annotators."""
    return isinstance(viewer, User) and competition.annotators.filter(user=viewer).exists()


def can_see_competition(viewer: Viewer, competition: Competition) -> bool:
    """Whether the viewer may see the competition. Until its launch, only organizers may."""
    return competition.is_launched or is_organizer(viewer, competition)


def can_download(viewer: Viewer, competition: Competition) -> bool:
    """Whether the viewer may download the competition's released splits and attachments."""
    if not isinstance(viewer, User) or not can_see_competition(viewer, competition):
        return False
    if not competition.needs_registration or is_organizer(viewer, competition):
        return True
    return competition.members.filter(user=viewer, is_approved=True).exists()


def can_get_attachment(viewer: Viewer, attachment: Attachment) -> bool:
    """Whether the viewer may download the attachment. Until its release, only organizers may."""
    if attachment.is_released:
        return can_download(viewer, attachment.competition)
    return can_organize(viewer, attachment.competition)


def can_get_bundle(viewer: Viewer, bundle: Bundle) -> bool:
    """Whether the viewer may download the data release. A public one needs no account."""
    if bundle.is_public:
        return can_see_competition(viewer, bundle.competition)
    return can_download(viewer, bundle.competition)


def can_see_phase(viewer: Viewer, phase: Phase) -> bool:
    """Whether the viewer may see the phase's name, times and rules."""
    if phase.is_draft:
        return can_organize(viewer, phase.competition)
    return can_see_competition(viewer, phase.competition)


def can_see_board(viewer: Viewer, phase: Phase) -> bool:
    """Whether the viewer may see every row of the phase's boards, baselines included."""
    if phase.visibility == Results.PUBLIC:
        return can_see_phase(viewer, phase)
    return can_organize(viewer, phase.competition)


def can_see_own_scores(viewer: Viewer, phase: Phase) -> bool:
    """Whether the viewer may see their own team's scores in the phase.

    This also covers what follows from the scores, such as which entry is the best.
    """
    return phase.visibility != Results.BLIND or can_organize(viewer, phase.competition)


def can_see_scores(viewer: Viewer, entry: Entry) -> bool:
    """Whether the viewer may see the entry's scores. A rival's are shown only on a board."""
    if entry.submission.team_id is None:
        return can_see_board(viewer, entry.phase)
    return can_see_own_scores(viewer, entry.phase) and can_see_submission(viewer, entry.submission)


def can_know_of_split(viewer: Viewer, split: Split) -> bool:
    """Whether the viewer may see the split's name and size."""
    return split.is_released() or can_organize(viewer, split.track.competition)


def can_see_inputs(viewer: Viewer, split: Split) -> bool:
    """Whether the viewer may read the split's datapoints, without their labels."""
    return can_download(viewer, split.track.competition) and can_know_of_split(viewer, split)


def can_see_gold(viewer: Viewer, split: Split) -> bool:
    """Whether the viewer may read the split's labels."""
    if not can_see_inputs(viewer, split):
        return False
    return split.gold_is_public or can_organize(viewer, split.track.competition)


def is_sender(viewer: Viewer, submission: Submission) -> bool:
    """Whether the viewer is an approved member of the team that sent the submission."""
    if not isinstance(viewer, User) or submission.team is None:
        return False
    return submission.team.members.filter(user=viewer, is_approved=True).exists()


def can_see_submission(viewer: Viewer, submission: Submission) -> bool:
    """Whether the viewer may see the submission's file and warnings, and edit its description.

    For its scores, ask `can_see_scores`.
    """
    if submission.new_entries and submission.user == viewer:  # this very request has stored it
        return True
    return can_organize(viewer, submission.competition) or is_sender(viewer, submission)


def can_see_baseline(viewer: Viewer, baseline: Baseline) -> bool:
    """Whether the viewer may see the baseline's method and signature."""
    if can_organize(viewer, baseline.submission.competition):
        return True
    phases = [entry.phase for entry in baseline.submission.entries.all()]
    return not baseline.is_removed and any(can_see_board(viewer, phase) for phase in phases)


def can_get_baseline_file(viewer: Viewer, baseline: Baseline) -> bool:
    """Whether the viewer may download the baseline's predictions, which go public with the gold."""
    splits = [entry.split for entry in baseline.submission.entries.all()]
    return can_see_baseline(viewer, baseline) and all(can_see_gold(viewer, s) for s in splits)


def readable_entries(viewer: User, split: Split) -> QuerySet[Entry]:
    """Return the split's entries whose predictions the viewer may see, datapoint by datapoint."""
    competition = split.track.competition
    entries = split.entries.filter(is_outdated=False)
    baselines = Q(submission__baseline__is_removed=False)
    if can_organize(viewer, competition):
        return entries.filter(baselines | Q(submission__team__isnull=False))
    allowed = Q(submission__team__in=viewer.memberships.filter(is_approved=True).values("team"))
    if can_see_gold(viewer, split):
        shown = [phase for phase in competition.phases.all() if can_see_board(viewer, phase)]
        allowed |= baselines & Q(phase__in=shown)
    return entries.filter(allowed)


def can_recover_account(viewer: User, competition: Competition, account: User) -> bool:
    """Whether the viewer may give someone access to the account.

    Nobody may do so for an admin or staff account. An organizer who is not an admin may do so only
    if the account organizes nothing and has no role in another competition.
    """
    if not can_organize(viewer, competition) or account.is_superuser or account.is_staff:
        return False
    if is_admin(viewer):
        return True
    roles = (account.memberships, account.annotating)
    elsewhere = any(role.exclude(competition=competition).exists() for role in roles)
    return not elsewhere and not account.organized.exists()


def can_see_submission_or_baseline(viewer: Viewer, submission: Submission) -> bool:
    """Whether the viewer may see the submission, be it a team's or a baseline's."""
    if submission.team_id is None:
        return can_see_baseline(viewer, submission.baseline)
    return can_see_submission(viewer, submission)


def can_read_predictions(viewer: Viewer, split: Split, entry_ids: set[int]) -> bool:
    """Whether the viewer may see the predictions of all these entries, datapoint by datapoint."""
    if not isinstance(viewer, User):
        return False
    return readable_entries(viewer, split).filter(pk__in=entry_ids).count() == len(entry_ids)
