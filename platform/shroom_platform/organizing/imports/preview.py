"""What an import would do to all of its splits, and what has to be confirmed."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from shroom_platform.audit.log import describe_changes
from shroom_platform.common.plans import Effects, Preview, consequence
from shroom_platform.competitions.models import (
    Competition,
)
from shroom_platform.datasets.boards import Board
from shroom_platform.organizing.imports.corrections import (
    criterion_previews,
    moves_preview,
)
from shroom_platform.organizing.imports.splits import ImportChoices, SplitPlan
from shroom_platform.organizing.leaks import (
    LabelledSplit,
    as_stored,
    has_other_columns,
    labelled_splits,
    leaks_among,
)
from shroom_platform.organizing.phase_plans import plan_opening
from shroom_platform.organizing.portions import (
    more_shown_by,
)
from shroom_scoring.kinds.base import Kind
from shroom_scoring.problems import Problem, printable, quote


@dataclass(frozen=True)
class Import:
    """What an import would do to all of its splits. `competition` is None for a new one."""

    choices: ImportChoices
    competition: Competition | None
    kind: Kind
    splits: list[SplitPlan]
    warnings: tuple[Problem, ...]
    is_recognized: bool = False
    """Whether the files were taken for a built-in task's, as no task was given."""

    @property
    def changes_anything(self) -> bool:
        has_new_task = self.competition is None or self.competition.task != self.kind.task
        return (
            has_new_task
            or self.launches
            or any(
                plan.stored is None
                or plan.outcome != "unchanged"
                or plan.new_values
                or plan.needs_phase
                or plan.opens_phase
                or plan.reshared
                or plan.releases_early != plan.stored.is_released_early
                for plan in self.splits
            )
        )

    @property
    def launches(self) -> bool:
        return self.choices.open and not (self.competition and self.competition.is_launched)

    @property
    def about_launch(self) -> str:
        """A sentence on who can see the competition, or "" if that doesn't change."""
        if self.launches:
            return "The competition is launched: everyone can see it."
        if self.competition is None:
            return "Only organizers can see the new competition, until you launch it."
        return ""

    def effects(self) -> Effects:
        """Return what the import would do. Only the uploads are counted anew with each call."""
        facts: dict[str, object] = {self.choices.competition: self.kind.task.as_toml()}
        for plan in self.splits:
            stored = plan.stored
            uploads = stored.entries.count() if stored and plan.outcome == "updated" else 0
            version = stored.current_id if stored else None
            facts[plan.name] = [plan.dataset.content_hash, version, uploads]
        return Effects(
            changes=[
                *filter(None, [self.about_task]),
                *(plan.summary for plan in self.splits),
                *filter(None, [self.about_launch]),
            ],
            consequences=[
                *dict.fromkeys(each for plan in self.splits for each in plan.consequences),
                *self._openings(),
                *self._more_shown(),
                *self._rescoring(),
                *self._leaks,
            ],
            warnings=self.warnings,
            facts=facts,
            previews=self._moves,
        )

    @property
    def about_task(self) -> str:
        """A sentence on the task that the competition gets, or "" if it keeps or was given it."""
        if self.is_recognized:
            return f"The data is read as the built-in task {quote(self.kind.task.name)}."
        if self.competition and self.competition.is_task_settled:
            changes = describe_changes(self.competition.task.as_dict(), self.kind.task.as_dict())
            return changes and printable(f"The task changes. {changes}")
        return ""

    def _openings(self) -> list[Problem]:
        """Ask what the Open button asks, for each organizer's draft phase that the import opens."""
        drafts = {
            phase.slug: phase
            for plan in self.splits
            for phase in plan.phases
            if plan.opens_phase and phase.is_draft and not phase.is_default
        }
        return [
            replace(each, text=f"Your draft phase {slug} opens now. {each.text}")
            for slug, phase in drafts.items()
            for each in plan_opening(phase, None).effects.consequences
            if each.code != "shows-more"
        ]

    def _more_shown(self) -> list[Problem]:
        after = {plan.slug: plan.phases_after for plan in self.splits if plan.phases}
        changed = [phase for phases in after.values() for phase in phases]
        return more_shown_by(self.competition, changed) if self.competition else []

    def _rescoring(self) -> list[Problem]:
        competition = self.competition
        if competition and competition.kind.metrics != self.kind.metrics:
            text = "The metrics change, so the stored uploads are scored again, and ranks may move."
            if competition.submissions.exists():
                return [consequence("metrics", text)]
        return []

    @cached_property
    def _leaks(self) -> list[Problem]:
        """The leaks of hidden gold that these splits, or the task's new columns, have a part in."""
        splits, has_new_columns = {}, False
        if self.competition:
            has_new_columns = has_other_columns(self.competition.task, self.kind.task)
            for split in labelled_splits(self.competition):
                splits[str(split)] = as_stored(split, self.kind, is_affected=has_new_columns)
        for plan in self.splits:
            splits.pop(plan.name, None)
            if plan.dataset.has_gold:
                splits[plan.name] = LabelledSplit(
                    name=plan.name,
                    load=partial(getattr, plan, "dataset"),
                    is_public=plan.gold_is_public,
                    is_model_aware=plan.is_model_aware,
                    is_affected=has_new_columns or plan.outcome != "unchanged",
                )
        return leaks_among(list(splits.values()))

    def _moves(self) -> list[Preview]:
        previews = []
        for plan in self.splits:
            for phase in plan.phases:
                if plan.stored and phase.slug in plan.moves:
                    board = Board(phase, plan.stored)
                    previews.append(moves_preview(board, plan.moves[phase.slug]))
                    previews += criterion_previews(board, plan.dataset)
        return previews
