"""A submission as one viewer may see it. Pages and API get scores from here alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.boards.models import OVERALL
from shroom_platform.competitions.models import Counts
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_scoring import Problem
from shroom_scoring.uncertainty.resampling import Interval

REPEAT = Problem(
    code="repeat", text="This is your latest upload again, so it is the same submission, and free."
)


@dataclass(frozen=True)
class EntryView:
    entry: Entry
    is_hidden: bool

    @property
    def score(self) -> Score | None:
        return None if self.is_hidden else self.entry.score

    @property
    def metrics(self) -> dict[str, float | None] | None:
        score = self.score
        return self.entry.split.kind.ordered(score.metrics) if score and score.metrics else None

    @property
    def intervals(self) -> dict[str, Interval | None] | None:
        score, metrics = self.score, self.metrics
        return (
            {name: (score.intervals or {}).get(name) for name in metrics}
            if score and metrics
            else None
        )

    @property
    def error(self) -> str | None:
        score = self.entry.score
        return score.error if score and self.entry.status == "failed" else None

    @cached_property
    def counts(self) -> bool | None:
        """Whether it is the team's entry on the board. None if to say so would tell of scores."""
        if self.is_hidden and self.entry.phase.counts == Counts.BEST:
            return None
        score = None if self.entry.exclusion else self.entry.score
        return bool(score and any(each.metric == OVERALL for each in score.standings.all()))


@dataclass(frozen=True)
class SubmissionView:
    submission: Submission
    entries: list[EntryView]

    @classmethod
    def for_viewer(cls, viewer: Viewer, submission: Submission) -> "SubmissionView":
        """For a viewer who may see the submission, or the baseline that it is."""
        is_shown = (
            permissions.can_see_own_scores if submission.team_id else permissions.can_see_board
        )
        entries = submission.entries.all()
        return cls(submission, [EntryView(e, not is_shown(viewer, e.phase)) for e in entries])

    @property
    def warnings(self) -> list[dict[str, Any]]:
        """About the file, and then about its scores."""
        return [
            *([REPEAT.as_dict()] if self.submission.is_repeat else []),
            *self.submission.file_warnings,
            *(warning for each in self.entries if each.score for warning in each.score.warnings),
        ]
