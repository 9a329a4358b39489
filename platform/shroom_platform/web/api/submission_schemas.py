"""A submission and a quota, as the API gives them."""

from datetime import datetime
from typing import Literal

from django.utils import timezone
from ninja import Field, Schema

from shroom_platform.access.submissions import EntryView, SubmissionView
from shroom_platform.accounts.models import User
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.deadlines import deadlines_of
from shroom_platform.submissions.models import Submission as StoredSubmission
from shroom_platform.teams.models import Team
from shroom_platform.web.api.paging import Paged
from shroom_platform.web.api.schemas import Problem
from shroom_scoring.uncertainty.resampling import Interval, Metrics


class Quota(Schema):
    phase: str
    track: str
    total_left: int | None = Field(description="Null if there is no limit.")
    today_left: int | None = Field(description="Null if there is no daily limit.")
    resets_at: datetime = Field(description="When the next day begins.")
    closes_at: datetime | None = Field(description="Your team's deadline, with any extension.")

    @classmethod
    def on_boards(cls, team: Team | None, boards: list[Board]) -> list["Quota"]:
        if team is None:
            return []
        return [
            cls(
                phase=deadline.phase.slug,
                track=left.board.track.slug,
                total_left=left.total_left,
                today_left=left.today_left,
                resets_at=left.resets.instant,
                closes_at=deadline.closes.instant if deadline.closes else None,
            )
            for deadline in deadlines_of(team, boards, timezone.now())
            for left in deadline.allowances
        ]


class SubmissionEntry(Schema):
    phase: str
    track: str
    status: str
    metrics: Metrics | None = Field(description="Null until it is scored, and while it is hidden.")
    intervals: dict[str, Interval | None] | None = Field(description="Each metric's, at 95%.")
    signature: str | None
    error: str | None
    counts: bool | None = Field(
        description="Whether it is on the board. Null while that is hidden."
    )
    chosen: bool = Field(description="Whether it counts because your team chose it.")
    excluded: Literal["void", "withdrawn", "outdated", "disqualified"] | None

    @classmethod
    def of(cls, shown: EntryView) -> "SubmissionEntry":
        entry = shown.entry
        signature = shown.score.signature if shown.score else ""
        return cls.model_validate(
            {
                "phase": entry.phase.slug,
                "track": entry.split.track.slug,
                "status": entry.status,
                "metrics": shown.metrics,
                "intervals": shown.intervals,
                "signature": signature or None,
                "error": shown.error,
                "counts": shown.counts,
                "chosen": shown.is_chosen,
                "excluded": entry.exclusion,
            }
        )


class Submission(Schema):
    id: int
    competition: str
    status: Literal["received", "queued", "scoring", "scored", "failed"]
    team: str | None
    system: str
    description: str
    answers: dict[str, str]
    unanswered: dict[str, str] = Field(description="The open questions, by their names.")
    file_name: str
    received_at: datetime
    warnings: list[Problem]
    entries: list[SubmissionEntry]

    @classmethod
    def of(cls, viewer: User, stored: StoredSubmission) -> "Submission":
        view = SubmissionView.for_viewer(viewer, stored)
        return cls.model_validate(
            {
                "id": stored.pk,
                "competition": stored.competition.slug,
                "status": stored.status,
                "team": stored.team.name if stored.team else None,
                "system": stored.system,
                "description": stored.description,
                "answers": stored.answers,
                "unanswered": {
                    q.slug: q.text
                    for q in stored.competition.questions.all()
                    if not stored.answers.get(q.slug)
                },
                "file_name": stored.file_name,
                "received_at": stored.received_at,
                "warnings": view.warnings,
                "entries": [SubmissionEntry.of(entry) for entry in view.entries],
            }
        )


class SubmissionDetails(Submission):
    quota: list[Quota] = Field(description="What its team has left on each of its boards.")

    @classmethod
    def of(cls, viewer: User, stored: StoredSubmission) -> "SubmissionDetails":
        boards = [Board(entry.phase, entry.split) for entry in stored.entries.all()]
        quota = Quota.on_boards(stored.team, boards)
        return cls(**dict(Submission.of(viewer, stored)), quota=quota)


class SubmissionList(Paged):
    submissions: list[Submission]
