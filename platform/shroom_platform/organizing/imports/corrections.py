"""What a new version of a split does to the entries that are already there."""

from collections import defaultdict
from dataclasses import dataclass

from shroom_platform.boards.ranking import order_of, rank_board, ranking_key, ranks_of
from shroom_platform.boards.standings import Candidate, pick, refresh_standings
from shroom_platform.common.packing import unpack_json
from shroom_platform.datasets import store
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.submissions.queueing import rescore
from shroom_platform.teams.models import Team
from shroom_platform.teams.notices import tell
from shroom_scoring.kinds.datapoints import Dataset
from shroom_scoring.problems import Findings
from shroom_scoring.uncertainty.resampling import Metrics


def outdated_versions(split: Split, dataset: Dataset) -> list[int]:
    """The versions whose entries don't answer this dataset."""
    used = SplitVersion.objects.filter(pk__in=split.entries.values("checked_against"))
    return [v.pk for v in used if not _answers(store.inputs_of_version(v, split.kind), dataset)]


def _answers(old: Dataset, new: Dataset) -> bool:
    """Whether predictions made for one hold for the other. Dropped datapoints do no harm."""
    kind = new.kind
    for item in new.items:
        if item.key not in old.positions:
            return False
        before = old.items[old.positions[item.key]].inputs
        if any(before.get(f) and before[f] != item.inputs.get(f) for f in kind.text_fields):
            return False
        if kind.size(before) != kind.size(item.inputs):
            return False
    return True


def carry_over(split: Split, dataset: Dataset) -> None:
    """Once the dataset is the split's current version, under the competition's lock."""
    outdated = outdated_versions(split, dataset)
    newly = split.entries.filter(checked_against__in=outdated, is_outdated=False)
    for team in Team.objects.filter(pk__in=newly.values("submission__team")):
        text = (
            f"The datapoints of {split} have changed, so your uploads for it are outdated and no "
            "longer count. Their quota is refunded. Please download the split and upload again."
        )
        tell(team, f"{split} has changed", text)
    newly.update(is_outdated=True, is_free=True)
    split.entries.filter(is_outdated=True).exclude(checked_against__in=outdated).update(
        is_outdated=False
    )
    refresh_standings(split.track.competition, split=split.pk)
    rescore(split)


@dataclass(frozen=True)
class Move:
    team: str
    rank_before: int | None
    rank_after: int | None
    before: float | None
    after: float | None
    """Of the metric that ranks first."""

    @property
    def places_up(self) -> int:
        return self.rank_before - self.rank_after if self.rank_before and self.rank_after else 0


def rank_moves(board: Board, dataset: Dataset) -> list[Move]:
    """How the board would stand on a dataset that is not yet saved."""
    order = order_of(board.track.competition)
    before = {row.name: row for row in rank_board(board) if row.team_id}
    after = _counted(board, dataset, order)
    ranks = ranks_of(ranking_key(metrics, order) for metrics in after.values())
    moves = [
        Move(
            team,
            before[team].rank if team in before else None,
            ranks[ranking_key(after[team], order)] if team in after else None,
            before[team].metrics[order[0]] if team in before else None,
            after[team][order[0]] if team in after else None,
        )
        for team in before | after
    ]
    return sorted(moves, key=lambda move: move.rank_after or len(moves) + 1)


def _counted(board: Board, dataset: Dataset, order: list[str]) -> dict[str, Metrics]:
    gold = {item.key: item.gold for item in dataset.items if item.gold is not None}
    entries = (
        board.split.entries.eligible()
        .filter(phase=board.phase, submission__team__disqualified_for="")
        .exclude(checked_against__in=outdated_versions(board.split, dataset))
        .values_list(
            "submission__team__name", "pk", "packed", "submission__received_at", "chosen_at"
        )
    )
    candidates: dict[str, list[Candidate]] = defaultdict(list)
    for team, pk, packed, received_at, chosen_at in entries.iterator(100) if gold else ():
        predictions = unpack_json(packed)
        metrics = dataset.kind.evaluate(
            list(gold.values()), [predictions[k] for k in gold], Findings()
        )
        candidates[team].append(Candidate(pk, metrics, received_at, chosen_at))
    return {t: pick(group, board.phase.counts, order).metrics for t, group in candidates.items()}
