"""Where a team may upload now, and accepting an upload.

Pages, the API and the demo all store submissions through here.
"""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.common.compression import NamedFile, pack
from shroom_platform.common.times import Moment
from shroom_platform.competitions.answers import checked_answers
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.checks import IsOpen, UploadChoices, check_upload
from shroom_platform.submissions.models import Entry, Submission, Upload
from shroom_platform.submissions.queue import score_entries
from shroom_platform.submissions.quotas import (
    Allowance,
    allowance,
    count_attempt,
    refuse_if_out_of_room,
    refuse_if_spent,
)
from shroom_platform.submissions.repeats import Repeats
from shroom_platform.teams.membership import membership, team_of
from shroom_platform.teams.models import Team
from shroom_scoring.problems import refusal

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class IncomingUpload:
    """A file and all that came with it."""

    file: NamedFile
    received_at: datetime
    choices: UploadChoices = field(default_factory=UploadChoices)
    system: str = ""
    description: str = ""
    answers: dict[str, str] = field(default_factory=dict)


def open_for(team: Team, moment: datetime) -> IsOpen:
    """Return a function that says whether a board is open to the team, extensions included."""
    extensions = cache(lambda: dict(team.extensions.values_list("phase", "closes_at")))

    def is_open(board: Board) -> bool:
        phase = board.phase
        return phase.accepts(moment) or phase.accepts(moment, extensions().get(phase.pk))

    return is_open


def admit(user: User, competition: Competition) -> Team:
    """Return the team that the user uploads for, or refuse if the user may not upload.

    Call it before looking at the file: it counts the attempt against the rate limit, however bad
    the file is.
    """
    member = membership(user, competition)
    if member is None:
        raise refusal("no-team", f"You aren't in a team in {competition}. Make or join one first.")
    if not member.is_approved:
        raise refusal("not-approved", "An organizer has yet to approve your registration.")
    if member.team.disqualified_for:
        raise refusal("disqualified", f"Your team is disqualified: {member.team.disqualified_for}")
    count_attempt(member.team)
    member.team.competition = competition
    return member.team


def accept_upload(
    competition: Competition,
    team: Team | None,
    user: User | None,
    incoming: IncomingUpload,
    *,
    is_filed: bool = False,
) -> Submission:
    """Store the upload whole, with its scoring jobs, or raise `Refused` and store nothing.

    With no team it is a baseline, which every board takes, open or not. A caller that has more to
    store in the same transaction calls `prepare_upload` before it, and `store_upload` inside.
    """
    return store_upload(prepare_upload(competition, team, user, incoming, is_filed=is_filed))


@dataclass(frozen=True)
class PreparedUpload:
    """An upload that has passed its check, as the rows that are still to be saved."""

    submission: Submission
    upload: Upload
    entries: list[Entry]
    prepare_again: Callable[[], "PreparedUpload"]


def prepare_upload(
    competition: Competition,
    team: Team | None,
    user: User | None,
    incoming: IncomingUpload,
    *,
    is_filed: bool = False,
) -> PreparedUpload:
    """Check and compress an upload, or raise `Refused`. This is slow, so hold no lock."""

    def is_open_to_organizers(board: Board) -> bool:
        return team is None or board.phase.has_opened(incoming.received_at)

    is_open: IsOpen = is_open_to_organizers
    if team and not is_filed:
        is_open = open_for(team, incoming.received_at)
    submission = Submission(
        competition=competition,
        team=team,
        user=user,
        received_at=incoming.received_at,
        file_name=incoming.file.name,
        file_hash=hashlib.sha256(incoming.file.content).hexdigest(),
        choices=asdict(incoming.choices),
        system=incoming.system,
        description=incoming.description,
        answers=checked_answers(competition, incoming.answers),
        is_filed=is_filed,
    )
    checked = check_upload(competition, incoming.file, incoming.choices, is_open)
    submission.file_warnings = [warning.as_dict() for warning in checked.warnings]
    return PreparedUpload(
        submission,
        Upload(packed=pack(incoming.file.content)),
        [_entry(board, predictions, submission) for board, predictions in checked.entries],
        partial(prepare_upload, competition, team, user, incoming, is_filed=is_filed),
    )


def store_upload(checked: PreparedUpload) -> Submission:
    """Store a prepared upload with its scoring jobs, or raise `Refused` and store nothing."""
    while (saved := _store(checked)) is None:
        checked = checked.prepare_again()
    if saved is not checked.submission:
        remarks, saved = saved.remarks, Submission.objects.with_entries().get(pk=saved.pk)
        saved.is_repeat, saved.remarks = True, remarks
    facts = {"submission": saved.pk, "competition": saved.competition.slug, "team": saved.team_id}
    logger.info("Submission %s is stored.", saved.pk, extra=facts)
    return saved


def _store(checked: PreparedUpload) -> Submission | None:
    """Save the submission and queue its scoring. Return it, or the one that it repeats.

    Returns None if a split or a phase was replaced after the check, which must then be made again.
    """
    submission, upload, entries = checked.submission, checked.upload, checked.entries
    with transaction.atomic():
        submission.competition.lock()
        published = _publication_times(entries)
        if any((each.phase_id, each.checked_against_id) not in published for each in entries):
            return None
        is_merged = _follow_merge(submission)
        if team := submission.team:
            repeats = Repeats(submission, entries)
            if earlier := repeats.merge_duplicate():
                return earlier
            if not submission.is_filed:
                _refuse_if_published(entries, published)
                repeats.exempt_from_quota()
            # If the team was merged after this upload was sent, the other team's uploads must not
            # use up its quota.
            if not (submission.is_filed or is_merged):
                charged = [Board(each.phase, each.split) for each in entries if not each.is_free]
                refuse_if_spent(team, charged, submission.received_at)
                refuse_if_out_of_room(team, len(upload.packed))
        submission.save()
        upload.submission = submission
        upload.save(force_insert=True)
        scores = score_entries(Entry.objects.bulk_create(entries))
    submission.new_entries = entries
    for entry in entries:
        entry.new_scores = [score for score in scores if score.entry is entry]
    return submission


def _entry(board: Board, predictions: bytes, submission: Submission) -> Entry:
    return Entry(
        submission=submission,
        phase=board.phase,
        split=board.split,
        checked_against=board.split.version,
        packed=pack(predictions),
        digest=hashlib.sha256(predictions).hexdigest(),
        is_free=submission.is_filed,
    )


def _follow_merge(submission: Submission) -> bool:
    """If its team was merged away during the check, give the upload to its sender's new team."""
    if submission.team is None or Team.objects.filter(pk=submission.team.pk).exists():
        return False
    submission.team = team_of(submission.user, submission.competition) if submission.user else None
    if submission.team is None:
        raise refusal("no-team", "You were taken out of your team just now, so nothing was stored.")
    return True


_PublicationTimes = dict[tuple[int, int], datetime | None]


def _publication_times(entries: list[Entry]) -> _PublicationTimes:
    """Return when the entries' boards were published, by the ids of phase and current version."""
    phases = Phase.objects.filter(competition__tracks__splits__in=[e.split_id for e in entries])
    rows = phases.order_by().values_list(
        "pk", "competition__tracks__splits__current", "published_at"
    )
    return {(phase, version): time for phase, version, time in rows}


def _refuse_if_published(entries: list[Entry], published: _PublicationTimes) -> None:
    """Refuse if an organizer published an entry's phase while the file was checked."""
    for entry in entries:
        if published[entry.phase_id, entry.checked_against_id]:
            text = f"The results of the {entry.phase} phase were published just now."
            raise refusal("closed", text)


class Deadline(NamedTuple):
    """When a phase closes for one team, and what the team has left on each of its boards."""

    phase: Phase
    closes: Moment | None
    allowances: list[Allowance]


def open_boards(team: Team | None, boards: list[Board], moment: datetime) -> list[Board]:
    """Return the boards that are open to the team or, with no team, to everyone."""
    if team is None:
        return [board for board in boards if board.phase.accepts(moment)]
    return list(filter(open_for(team, moment), boards))


def deadlines_of(team: Team, boards: list[Board], moment: datetime) -> list[Deadline]:
    """Return the team's deadline in each phase of the boards, with any extension applied."""
    extended = team.extensions.all() if any(board.phase.closes_at for board in boards) else ()
    extensions = {each.phase_id: each.closes for each in extended}
    deadlines = []
    for phase in dict.fromkeys(board.phase for board in boards):
        closes = phase.closes
        if closes and phase.pk in extensions:
            closes = max(closes, extensions[phase.pk])
        allowances = [allowance(team, board, moment) for board in boards if board.phase == phase]
        deadlines.append(Deadline(phase, closes, allowances))
    return deadlines
