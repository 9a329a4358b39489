"""Changing a competition's metrics, with a preview of what that does to its boards."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

from django.db import transaction

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.rescoring import queue_rescoring
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.organizing.competitions import save_competition
from shroom_platform.organizing.imports.corrections import RankMove, rank_moves
from shroom_scoring.tasks import read_task


@dataclass(frozen=True)
class MetricChange:
    """What other metrics would do to a competition. `changed` is an unsaved copy that has them."""

    changed: Competition
    moves: list[tuple[Board, list[RankMove]]]
    """Each board that has teams, with their ranks before and after. Empty if no rank can move."""

    @property
    def effects(self) -> list[str]:
        """The effects as sentences, for the organizer to confirm."""
        ranking = ", then ".join(metric.title for metric in self.changed.ranking)
        effects = [
            f"Boards will be ranked by {ranking}.",
            "Stored uploads will be scored again, which uses no quota.",
        ]
        for board, moves in self.moves:
            if moving := sum(bool(move.places_up) for move in moves):
                effects.append(f"Teams that move on {board.phase}, {board.track}: {moving:,}.")
        return effects + [
            f"The official results of {phase} stay as they are, until you publish again."
            for phase in self.changed.phases.all()
            if phase.is_published
        ]


def _with_metrics(competition: Competition, names: Sequence[str]) -> Competition:
    """Return an unsaved copy of the competition with these metrics.

    Its own `ranked_by` is dropped if the metrics that lead the list change, or it would hide that.
    """
    changed = copy(competition)
    changed.task = read_task(competition.task.as_dict() | {"metrics": list(names)})
    keeps_its_own = changed.ranking == competition.ranking
    if changed.kind.ranking != competition.kind.ranking or not keeps_its_own:
        changed.ranked_by = []
    return changed


def preview_metrics(competition: Competition, names: Sequence[str]) -> MetricChange:
    """Work out how the metrics would move the ranks. If the ranking changes, this scores anew."""
    changed = _with_metrics(competition, names)
    moves = []
    if changed.ranking != competition.ranking:
        for board in boards_of(competition):
            if board.split.entries.filter(phase=board.phase).exists():
                dataset = replace(dataset_for(OPERATOR, board.split), kind=changed.kind)
                moves.append((board, rank_moves(board, dataset, changed.ranking)))
    return MetricChange(changed, [(board, found) for board, found in moves if found])


@transaction.atomic
def change_metrics(competition: Competition, names: Sequence[str], by: User) -> None:
    """Give the competition these metrics. Saving it queues its scores to be computed again."""
    competition.lock()
    save_competition(_with_metrics(Competition.objects.get(pk=competition.pk), names), by)


@transaction.atomic
def rescore_stale(competition: Competition, by: User) -> int:
    """Queue the scores that aren't of the present metrics, as after a plug-in's upgrade."""
    competition.lock()
    if count := queue_rescoring(Competition.objects.get(pk=competition.pk)):
        record(competition, by, "results", f"Queued scores to be computed again: {count:,}.")
    return count
