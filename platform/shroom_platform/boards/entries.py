"""Describing, choosing, withdrawing and voiding a submission. Its file and time never change.

Like an upload, a team's request is in time if it was received by the deadline. `at` is that time.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.boards.standings import Lineup, lineups_of, refresh_standings
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.answers import checked_answers
from shroom_platform.competitions.models import Counts
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.submissions.quotas import allowance
from shroom_platform.submissions.uploads import open_for
from shroom_platform.teams.membership import notify_team
from shroom_scoring.problems import listing, refusal


@transaction.atomic
def describe_submission(
    submission: Submission, system: str, description: str, answers: dict[str, str], by: User
) -> None:
    """Change the system name, description and answers. This is allowed after the deadline too."""
    if changes := describe_changes({"system": submission.system}, {"system": system}):
        record(submission.competition, by, "results", f"Submission {submission.pk}. {changes}")
    submission.system, submission.description = system, description
    # Only changed answers are checked, since an older one may not fit the question's present
    # choices.
    changed = {slug: text for slug, text in answers.items() if text != submission.answers.get(slug)}
    merged = submission.answers | checked_answers(submission.competition, changed)
    submission.answers = {slug: text for slug, text in merged.items() if text}
    submission.save(update_fields=["system", "description", "answers"])


def _is_still_open(entry: Entry, at: datetime) -> bool:
    """Whether the entry's team may still upload to the entry's board."""
    team = entry.submission.team
    if team is None:
        return False
    is_open = open_for(team, at)
    return is_open(Board(entry.phase, entry.split))


def can_be_chosen(entry: Entry, at: datetime) -> bool:
    """Whether its team may choose the entry as the one that counts."""
    return entry.phase.counts == Counts.CHOSEN and not entry.exclusion and _is_still_open(entry, at)


def can_be_unchosen(entry: Entry, at: datetime) -> bool:
    """Whether the entry is its team's choice, and the team may take that back."""
    return entry.chosen_at is not None and can_be_chosen(entry, at)


def can_be_withdrawn(submission: Submission, at: datetime) -> bool:
    """Whether its team may withdraw the submission, which needs all its phases to be open.

    After the deadline, withdrawing would be a way to pick among known scores.
    """
    entries = submission.entries.all()
    return not submission.is_set_aside and all(_is_still_open(entry, at) for entry in entries)


@transaction.atomic
def choose(submission: Submission, tracks: Collection[str], by: User, at: datetime) -> str:
    """Make the submission count on these tracks, or on all of its own, and say what counts now."""
    _lock(submission)
    chosen = _entries_on(submission, tracks, lambda entry: can_be_chosen(entry, at))
    if not chosen:
        text = "It must be a valid entry in an open phase that lets teams choose."
        raise refusal("closed", f"It can't be chosen. {text}")
    for entry in chosen:
        _forget_choice(entry)
        Entry.objects.filter(pk=entry.pk).update(chosen_at=at)
    _record_and_refresh(submission, by, f"Chose submission {submission.pk} {_places(chosen)}.")
    return _what_counts(_lineups(submission, chosen))


@transaction.atomic
def unchoose(submission: Submission, tracks: Collection[str], by: User, at: datetime) -> str:
    """Take back the choice of the submission on these tracks, or on all, and say what counts."""
    _lock(submission)
    chosen = _entries_on(submission, tracks, lambda entry: can_be_unchosen(entry, at))
    if not chosen:
        text = "It must be the team's choice, in a phase that is open."
        raise refusal("closed", f"The choice can't be taken back. {text}")
    for entry in chosen:
        _forget_choice(entry)
    text = f"Took back the choice of submission {submission.pk} {_places(chosen)}."
    _record_and_refresh(submission, by, text)
    return _what_counts(_lineups(submission, chosen))


def choices_beside(submission: Submission) -> dict[str, str]:
    """Return the submission that its team has chosen on each of its boards, to show on a page."""
    lineups = _lineups(submission, list(submission.entries.all()))
    return {
        f"The choice on {entry.split.track}": f"submission {lineup.counting}"
        if lineup.has_choice
        else ""
        for entry, lineup in lineups.items()
    }


def _entries_on(
    submission: Submission, tracks: Collection[str], is_allowed: Callable[[Entry], bool]
) -> list[Entry]:
    """Return the allowed entries on these tracks, or none if one of the tracks has none.

    With no tracks, it returns all that are allowed.
    """
    entries = list(submission.entries.defer("packed").select_related("phase", "split__track"))
    own = [entry.split.track.slug for entry in entries]
    if unknown := [track for track in tracks if track not in own]:
        text = f"Submission {submission.pk} isn't on {listing(unknown)}. It is on {listing(own)}."
        raise refusal("unknown-track", text)
    allowed = list(filter(is_allowed, entries))
    if not tracks:
        return allowed
    picked = [entry for entry in allowed if entry.split.track.slug in tracks]
    return picked if {entry.split.track.slug for entry in picked} == set(tracks) else []


def _forget_choice(entry: Entry) -> None:
    """Clear whatever the entry's team has chosen on the entry's board."""
    on_board = Entry.objects.filter(
        submission__team=entry.submission.team_id, phase=entry.phase, split=entry.split
    )
    on_board.exclude(chosen_at=None).update(chosen_at=None)


def _places(entries: list[Entry]) -> str:
    return ", ".join(f"for {entry.phase} on {entry.split.track}" for entry in entries)


def _lineups(submission: Submission, entries: list[Entry]) -> dict[Entry, Lineup]:
    return lineups_of(submission.team, entries) if submission.team else {}


def _lineups_without(submission: Submission) -> dict[Entry, Lineup]:
    lineups = _lineups(submission, list(submission.entries.all()))
    return {entry: lineup.without(submission) for entry, lineup in lineups.items()}


def _what_counts(lineups: dict[Entry, Lineup]) -> str:
    """Say what counts on each track, in one sentence for all the tracks that are alike."""
    tracks = defaultdict(list)
    for entry, lineup in lineups.items():
        tracks[str(lineup)].append(str(entry.split.track))
    return " ".join(f"On {', '.join(names)}, {text}." for text, names in tracks.items())


def after_withdrawing(submission: Submission) -> str:
    """Say what would count for the team on each track if it withdrew the submission."""
    return f"Without it: {_what_counts(_lineups_without(submission))}"


def plan_withdrawing(submission: Submission, by: User, at: datetime) -> Plan[str]:
    """Plan to take the submission off the boards at its team's wish. Its quota stays spent.

    The result says what counts afterwards.
    """
    return Plan(
        title=f"Withdraw submission {submission.pk}",
        read=lambda: _effects_of_withdrawing(submission, at),
        act=lambda: _withdraw(submission, by),
        lock=submission.competition.lock,
        reload=[submission],
    )


def _effects_of_withdrawing(submission: Submission, at: datetime) -> Effects:
    """Name the boards that withdrawing would leave with no entry, and no quota for another."""
    if submission.is_set_aside:
        raise refusal("closed", "It is off the boards already.")
    if not can_be_withdrawn(submission, at):
        raise refusal("closed", "It can be withdrawn only while its phase is open.")
    dangers = []
    for entry, rest in _lineups_without(submission).items():
        if submission.team and not rest.candidates and not entry.exclusion:
            left = allowance(submission.team, Board(entry.phase, entry.split), timezone.now())
            if left.problem:
                text = f"{left.problem.text} This is its only entry there."
                dangers.append(consequence("last-entry", text))
    return Effects(changes=[after_withdrawing(submission)], consequences=dangers)


def _withdraw(submission: Submission, by: User) -> str:
    submission.is_withdrawn = True
    submission.save(update_fields=["is_withdrawn"])
    _record_and_refresh(submission, by, f"Withdrew submission {submission.pk}.")
    return f"Withdrawn. {_what_counts(_lineups_without(submission))}"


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


def plan_restoring(submission: Submission, by: User) -> Plan[None]:
    """Plan to undo a withdrawal or a voiding, along with its refund."""
    return Plan(
        title=f"Restore submission {submission.pk}",
        read=lambda: _effects_of_restoring(submission),
        act=lambda: _restore(submission, by),
        lock=submission.competition.lock,
        reload=[submission],
    )


def _restore(submission: Submission, by: User) -> None:
    Entry.objects.filter(pk__in=[each.pk for each in _refunded(submission)]).update(is_free=False)
    submission.is_withdrawn, submission.voided_for = False, ""
    submission.save(update_fields=["is_withdrawn", "voided_for"])
    _record_and_refresh(submission, by, f"Restored submission {submission.pk}.")
    if submission.team:
        notify_team(
            submission.team, "An upload is back", f"Submission {submission.pk} is valid again."
        )


def _effects_of_restoring(submission: Submission) -> Effects:
    """Name the boards on which the team has spent the refund, and so would exceed its quota."""
    dangers = []
    for entry in _refunded(submission):
        if submission.team:
            board = Board(entry.phase, entry.split)
            if problem := allowance(submission.team, board, submission.received_at).problem:
                text = f"{problem.text} This would be one more than the quota allows."
                dangers.append(consequence("over-quota", text))
    return Effects(consequences=dangers)


def _refunded(submission: Submission) -> list[Entry]:
    """Return the entries that are free only because the submission was voided with a refund."""
    if submission.is_filed or not submission.voided_for:
        return []
    charged = Entry.objects.charged().filter(submission__team=submission.team_id)
    is_repeat = Exists(
        charged.filter(phase=OuterRef("phase"), split=OuterRef("split"), digest=OuterRef("digest"))
    )
    return list(
        submission.entries.filter(~is_repeat, is_free=True, is_outdated=False).defer("packed")
    )


def _lock(submission: Submission) -> None:
    """Take the competition's lock, and reload what another request may have changed before."""
    submission.competition.lock()
    submission.refresh_from_db(fields=["is_withdrawn", "voided_for"])


def _record_and_refresh(submission: Submission, by: User, text: str) -> None:
    """Write the change to the audit log, and recompute the team's standings."""
    fresh = Submission.objects.select_related("competition").get(pk=submission.pk)
    record(fresh.competition, by, "results", f'"{fresh.team}": {text}')
    refresh_standings(fresh.competition, team=fresh.team_id)
