"""What may change about a submission once it is stored. Its file and time never do."""

from django.db import transaction
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import differences, record
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.competitions.models import Counts
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.submissions.uploading import open_for
from shroom_platform.teams.notices import tell
from shroom_scoring.problems import refusal


@transaction.atomic
def describe_submission(
    submission: Submission, system: str, description: str, answers: dict[str, str], by: User
) -> None:
    """At any time, even after the deadline."""
    if changes := differences({"system": submission.system}, {"system": system}):
        record(submission.competition, by, "results", f"Submission {submission.pk}. {changes}")
    submission.system, submission.description = system, description
    submission.answers = {
        slug: text for slug, text in (submission.answers | answers).items() if text
    }
    submission.save(update_fields=["system", "description", "answers"])


def is_still_open(entry: Entry) -> bool:
    team = entry.submission.team
    return team is not None and open_for(team, timezone.now())(Board(entry.phase, entry.split))


def can_be_chosen(entry: Entry) -> bool:
    return entry.phase.counts == Counts.CHOSEN and not entry.exclusion and is_still_open(entry)


def can_be_withdrawn(submission: Submission) -> bool:
    """After the deadline, withdrawing would be a way to pick among known scores."""
    return not submission.is_set_aside and all(map(is_still_open, submission.entries.all()))


@transaction.atomic
def choose(entry: Entry, by: User) -> None:
    sent = entry.submission
    sent.competition.lock()
    if not can_be_chosen(entry):
        raise refusal("closed", "It can't be chosen: it must be a valid entry in an open phase.")
    rivals = Entry.objects.filter(submission__team=sent.team, phase=entry.phase, split=entry.split)
    rivals.exclude(chosen_at=None).update(chosen_at=None)
    rivals.filter(pk=entry.pk).update(chosen_at=timezone.now())
    _settle(sent, by, f"Chose submission {sent.pk} for {entry.phase} on {entry.split.track}.")


@transaction.atomic
def withdraw(submission: Submission, by: User) -> None:
    """Its quota stays spent."""
    submission.competition.lock()
    if not can_be_withdrawn(submission):
        raise refusal("closed", "It can be withdrawn only while its phase is open.")
    submission.is_withdrawn = True
    submission.save(update_fields=["is_withdrawn"])
    _settle(submission, by, f"Withdrew submission {submission.pk}.")


@transaction.atomic
def void(submission: Submission, reason: str, by: User, *, refund: bool) -> None:
    submission.competition.lock()
    submission.voided_for = reason
    submission.save(update_fields=["voided_for"])
    if refund:
        Entry.objects.filter(submission=submission).update(is_free=True)
    text = f"submission {submission.pk}{', and refunded its quota' * refund}: {reason}"
    _settle(submission, by, f"Voided {text}")
    if submission.team:
        tell(submission.team, "An upload was voided", f"An organizer voided {text}")


@transaction.atomic
def restore(submission: Submission, by: User) -> None:
    """Undo a withdrawal or a voiding."""
    submission.competition.lock()
    submission.is_withdrawn, submission.voided_for = False, ""
    submission.save(update_fields=["is_withdrawn", "voided_for"])
    _settle(submission, by, f"Restored submission {submission.pk}.")
    if submission.team:
        tell(submission.team, "An upload is back", f"Submission {submission.pk} is valid again.")


def _settle(submission: Submission, by: User, text: str) -> None:
    sent = Submission.objects.select_related("competition").get(pk=submission.pk)
    record(sent.competition, by, "results", f'"{sent.team}": {text}')
    refresh_standings(sent.competition, team=sent.team_id)
