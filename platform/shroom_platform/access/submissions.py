"""Submissions as one viewer may see them. Their scores come from `scores`."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.utils import timezone

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import PartView, ScoreView, view_scores
from shroom_platform.boards.entries import can_be_chosen, can_be_unchosen, can_be_withdrawn
from shroom_platform.boards.standings import Lineup, lineups_of
from shroom_platform.competitions.models import Competition, Counts
from shroom_platform.submissions.models import Entry, Submission, SubmissionQuerySet
from shroom_platform.teams.membership import team_of
from shroom_scoring import Problem
from shroom_scoring.uncertainty.resamples import Interval, Metrics


@dataclass(frozen=True)
class EntryView:
    """An entry, with its score left out if that is hidden from the viewer."""

    entry: Entry
    is_hidden: bool
    score: ScoreView | None
    lineup: Lineup | None = None
    """The team's entries on this board, if the phase counts the last or the chosen one."""

    @property
    def parts(self) -> list[PartView]:
        return self.score.parts if self.score else []

    @property
    def main(self) -> PartView | None:
        """Its score on the part that `metrics`, `intervals` and `warnings` are of."""
        return self.score.main if self.score else None

    @property
    def metrics(self) -> Metrics | None:
        return self.main.metrics if self.main else None

    @property
    def intervals(self) -> dict[str, Interval | None] | None:
        return self.main.intervals if self.main else None

    @property
    def warnings(self) -> list[dict[str, Any]]:
        return self.main.warnings if self.main else []

    @property
    def error(self) -> str | None:
        return self.entry.error

    @cached_property
    def counts(self) -> bool | None:
        """Whether it is the team's entry on the board, or will be once it is scored.

        None if that would reveal hidden scores.
        """
        if self.lineup:
            return not self.entry.exclusion and self.lineup.counting == self.entry.submission_id
        if self.is_hidden and self.entry.phase.counts == Counts.BEST:
            return None
        return not self.entry.exclusion and self.score is not None and self.score.is_on_board

    @property
    def is_chosen(self) -> bool:
        """Whether it counts because its team chose it."""
        return bool(self.counts and self.lineup and self.lineup.has_choice)

    @property
    def is_passed_over(self) -> bool:
        """Whether it is the team's last entry, but the team has chosen an earlier one."""
        if self.lineup is None or self.entry.exclusion:
            return False
        return self.lineup.last == self.entry.submission_id and not self.counts

    @property
    def verdict(self) -> str:
        """A sentence on whether it counts and why, or "" if the scores decide that."""
        if self.lineup is None or self.entry.exclusion:
            return ""
        if self.counts:
            return f"It counts, as {self.lineup.reason}."
        return f"It doesn't count: {self.lineup}."


@dataclass(frozen=True)
class SubmissionView:
    submission: Submission
    entries: list[EntryView]

    @classmethod
    def for_viewer(cls, viewer: Viewer, submission: Submission) -> "SubmissionView":
        """Build the view for someone who may see the submission, or the baseline it is."""
        ruled = [entry for entry in submission.all_entries() if entry.phase.counts != Counts.BEST]
        lineups = lineups_of(submission.team, ruled) if submission.team else {}
        scores = view_scores(viewer, submission)
        entries = [
            EntryView(entry, entry not in scores, scores.get(entry), lineups.get(entry))
            for entry in submission.all_entries()
        ]
        return cls(submission, entries)

    @property
    def warnings(self) -> list[dict[str, Any]]:
        """Return the warnings about the upload, and then those about the scores that are shown."""
        passed_over = [_passed_over(shown) for shown in self.entries if shown.is_passed_over]
        warnings = [remark.as_dict() for remark in (*self.submission.remarks, *passed_over)]
        warnings += self.submission.file_warnings
        for entry in self.entries:
            warnings += entry.warnings
        return warnings


def _passed_over(shown: EntryView) -> Problem:
    text = f"On the track {shown.entry.split.track}, this upload doesn't count: {shown.lineup}."
    if can_be_chosen(shown.entry, timezone.now()):
        text += " To make it count, choose it, or take that choice back."
    return Problem(code="not-counting", text=text)


def visible_submissions(
    viewer: Viewer, competition: Competition, team_id: int | None = None
) -> SubmissionQuerySet:
    """Return the teams' submissions that the viewer may list, newest first.

    A participant gets their own team's. An organizer gets every team's, or those of `team_id`.
    """
    submissions = Submission.objects.with_entries().filter(competition=competition)
    submissions = submissions.exclude(team=None)
    if not permissions.can_organize(viewer, competition):
        return submissions.filter(team=team_of(viewer, competition))
    if team_id is not None:
        return submissions.filter(team=team_id)
    return submissions


def allowed_actions(viewer: Viewer, submission: Submission, at: datetime) -> set[str]:
    """Return the names of what a viewer who may see the submission may do to it at a time."""
    is_sender = permissions.is_sender(viewer, submission)
    organizes = permissions.can_organize(viewer, submission.competition)
    has_team, entries = submission.team is not None, submission.all_entries()
    actions = {
        "retry": organizes and submission.status == "failed",
        "choose": is_sender and any(can_be_chosen(entry, at) for entry in entries),
        "unchoose": is_sender and any(can_be_unchosen(entry, at) for entry in entries),
        "describe": has_team,
        "withdraw": is_sender and can_be_withdrawn(submission, at),
        "void": organizes and has_team and not submission.voided_for,
        "restore": organizes and submission.is_set_aside,
    }
    return {name for name, is_allowed in actions.items() if is_allowed}
