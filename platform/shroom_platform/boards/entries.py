"""Describing, choosing, withdrawing and voiding a submission. Its file and time never change."""

from django.db import transaction
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.competitions.models import Counts
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.submissions.uploading import open_for
from shroom_platform.teams.notices import notify_team
from shroom_scoring.problems import refusal


@transaction.atomic
def describe_submission(
    submission: Submission, system: str, description: str, answers: dict[str, str], by: User
) -> None:
    """Change the system name, description and answers. This is allowed after the deadline too."""
    if changes := describe_changes({"system": submission.system}, {"system": system}):
        record(submission.competition, by, "results", f"Submission {submission.pk}. {changes}")
    submission.system, submission.description = system, description
    submission.answers = {
        slug: text for slug, text in (submission.answers | answers).items() if text
    }
    submission.save(update_fields=["system", "description", "answers"])


def _is_still_open(entry: Entry) -> bool:
    """Whether the entry's team may still upload to the entry's board."""
    team = entry.submission.team
    if team is None:
        return False
    is_open = open_for(team, timezone.now())
    return is_open(Board(entry.phase, entry.split))


def can_be_chosen(entry: Entry) -> bool:
    """Whether its team may now choose the entry as the one that counts."""
    return entry.phase.counts == Counts.CHOSEN and not entry.exclusion and _is_still_open(entry)


def can_be_withdrawn(submission: Submission) -> bool:
    """Whether its team may withdraw the submission, which needs all its phases to be open.

    After the deadline, withdrawing would be a way to pick among known scores.
    """
    return not submission.is_set_aside and all(map(_is_still_open, submission.entries.all()))


@transaction.atomic
def choose(entry: Entry, by: User) -> None:
    """Make the entry the one that counts for its team on its board."""
    submission = entry.submission
    submission.competition.lock()
    if not can_be_chosen(entry):
        raise refusal("closed", "It can't be chosen: it must be a valid entry in an open phase.")
    on_board = Entry.objects.filter(
        submission__team=submission.team, phase=entry.phase, split=entry.split
    )
    on_board.exclude(chosen_at=None).update(chosen_at=None)
    on_board.filter(pk=entry.pk).update(chosen_at=timezone.now())
    _record_and_refresh(
        submission,
        by,
        f"Chose submission {submission.pk} for {entry.phase} on {entry.split.track}.",
    )


@transaction.atomic
def withdraw(submission: Submission, by: User) -> None:
    """Take the submission off the boards at its team's wish. Its quota stays spent."""
    submission.competition.lock()
    if not can_be_withdrawn(submission):
        raise refusal("closed", "It can be withdrawn only while its phase is open.")
    submission.is_withdrawn = True
    submission.save(update_fields=["is_withdrawn"])
    _record_and_refresh(submission, by, f"Withdrew submission {submission.pk}.")


@transaction.atomic
def void(submission: Submission, reason: str, by: User, *, refund: bool) -> None:
    """Take the submission off the boards as an organizer, and tell its team the reason."""
    submission.competition.lock()
    submission.voided_for = reason
    submission.save(update_fields=["voided_for"])
    if refund:
        Entry.objects.filter(submission=submission).update(is_free=True)
    refunded = ", and refunded its quota" if refund else ""
    text = f"submission {submission.pk}{refunded}: {reason}"
    _record_and_refresh(submission, by, f"Voided {text}")
    if submission.team:
        notify_team(submission.team, "An upload was voided", f"An organizer voided {text}")


@transaction.atomic
def restore(submission: Submission, by: User) -> None:
    """Undo a withdrawal or a voiding."""
    submission.competition.lock()
    submission.is_withdrawn, submission.voided_for = False, ""
    submission.save(update_fields=["is_withdrawn", "voided_for"])
    _record_and_refresh(submission, by, f"Restored submission {submission.pk}.")
    if submission.team:
        notify_team(
            submission.team, "An upload is back", f"Submission {submission.pk} is valid again."
        )


def _record_and_refresh(submission: Submission, by: User, text: str) -> None:
    """Write the change to the audit log, and recompute the team's standings."""
    fresh = Submission.objects.select_related("competition").get(pk=submission.pk)
    record(fresh.competition, by, "results", f'"{fresh.team}": {text}')
    refresh_standings(fresh.competition, team=fresh.team_id)
