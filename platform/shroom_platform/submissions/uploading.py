"""Taking an upload: the one way in for pages, API and demo."""

import hashlib
from dataclasses import asdict, dataclass, field
from datetime import datetime

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.boards.board import Board
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_platform.packing import NamedFile, pack, pack_json
from shroom_platform.submissions.checking import Checked, Choices, check_upload
from shroom_platform.submissions.models import Entry, Submission, Upload
from shroom_platform.submissions.scoring import score_entries
from shroom_platform.teams.actions import team_of
from shroom_platform.teams.models import Team
from shroom_scoring.problems import refusal


@dataclass(frozen=True)
class Sending:
    """A file and all that came with it."""

    file: NamedFile
    received_at: datetime
    choices: Choices = field(default_factory=Choices)
    system: str = ""
    description: str = ""
    answers: dict[str, str] = field(default_factory=dict)


def submit(user: User, competition: Competition, sending: Sending) -> Submission:
    team = team_of(user, competition)
    if team is None:
        raise refusal("no-team", f"You aren't in a team in {competition}. Make or join one first.")
    return accept(competition, team, user, sending)


def accept(
    competition: Competition, team: Team | None, user: User | None, sending: Sending
) -> Submission:
    """Store the upload whole, with its scoring jobs, or raise `Refused` and store nothing.

    With no team it is a baseline, which every board takes, open or not.
    """

    def is_open(board: Board) -> bool:
        return team is None or board.phase.accepts(sending.received_at)

    submission = Submission(
        competition=competition,
        team=team,
        user=user,
        received_at=sending.received_at,
        file_name=sending.file.name,
        file_hash=hashlib.sha256(sending.file.content).hexdigest(),
        choices=asdict(sending.choices),
        system=sending.system,
        description=sending.description,
        answers=sending.answers,
    )
    while True:
        if _store(
            submission,
            sending.file,
            check_upload(competition, sending.file, sending.choices, is_open),
        ):
            return Submission.objects.with_entries().get(pk=submission.pk)


def _store(submission: Submission, file: NamedFile, checked: Checked) -> bool:
    """False if an import changed a split after the check, which must then be made again."""
    upload = Upload(packed=pack(file.content))
    entries = [
        Entry(phase=b.phase, split=b.split, checked_against=b.split.version, packed=pack_json(rows))
        for b, rows in checked.entries
    ]
    versions = {entry.checked_against_id for entry in entries}
    with transaction.atomic():
        Competition.objects.select_for_update(no_key=True).only("pk").get(
            pk=submission.competition_id
        )
        if Split.objects.filter(current__in=versions).count() != len(versions):
            return False
        submission.file_warnings = [warning.as_dict() for warning in checked.warnings]
        submission.save()
        upload.submission = submission
        upload.save(force_insert=True)
        for entry in entries:
            entry.submission = submission
        score_entries(Entry.objects.bulk_create(entries))
    return True
