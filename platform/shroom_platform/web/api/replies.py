"""Building the API's replies about a submission and a team's quota."""

from typing import cast

from django.utils import timezone

from shroom_platform.access.submissions import EntryView, SubmissionView
from shroom_platform.accounts.models import User
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Submission
from shroom_platform.submissions.uploads import deadlines_of
from shroom_platform.teams.models import Team
from shroom_scoring.client import replies


def quota_reply(team: Team | None, boards: list[Board]) -> list[replies.Quota]:
    if team is None:
        return []
    return [
        replies.Quota(
            phase=deadline.phase.slug,
            track=left.board.track.slug,
            total_left=left.total_left,
            today_left=left.today_left,
            resets_at=left.resets.instant.isoformat(),
            closes_at=deadline.closes.instant.isoformat() if deadline.closes else None,
        )
        for deadline in deadlines_of(team, boards, timezone.now())
        for left in deadline.allowances
    ]


def submission_reply(viewer: User, stored: Submission) -> replies.Submission:
    view = SubmissionView.for_viewer(viewer, stored)
    questions = stored.competition.questions.all()
    return replies.Submission(
        id=stored.pk,
        competition=stored.competition.slug,
        status=cast(replies.Status, stored.status),
        team=stored.team.name if stored.team else None,
        system=stored.system,
        description=stored.description,
        answers=stored.answers,
        unanswered={q.slug: q.text for q in questions if not stored.answers.get(q.slug)},
        file_name=stored.file_name,
        received_at=stored.received_at.isoformat(),
        warnings=cast(list[replies.Problem], view.warnings),
        entries=[_entry_reply(entry) for entry in view.entries],
    )


def details_reply(viewer: User, stored: Submission) -> replies.SubmissionDetails:
    """Return a submission's reply, with the quota that its team has left on its boards."""
    boards = [Board(entry.phase, entry.split) for entry in stored.all_entries()]
    return {**submission_reply(viewer, stored), "quota": quota_reply(stored.team, boards)}


def _entry_reply(shown: EntryView) -> replies.SubmissionEntry:
    entry = shown.entry
    signature = shown.score.signature if shown.score else ""
    return replies.SubmissionEntry(
        phase=entry.phase.slug,
        track=entry.split.track.slug,
        status=entry.status,
        metrics=shown.metrics,
        intervals=shown.intervals,
        signature=signature or None,
        part=shown.main.coverage.part.value if shown.main else None,
        parts={
            each.coverage.part.value: replies.PartScore(
                items=each.coverage.size,
                metrics=each.metrics,
                intervals=each.intervals,
                signature=each.signature,
            )
            for each in shown.parts
        },
        error=shown.error,
        counts=shown.counts,
        chosen=shown.is_chosen,
        excluded=cast(replies.Exclusion | None, entry.exclusion),
    )
