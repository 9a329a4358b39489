"""What a new version of a split does to the entries that are already there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from shroom_platform.access.gold import public_keys
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.access.scores import view_board
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.ranks import ranking_key, ranking_metrics, ranks_of
from shroom_platform.boards.standings import Candidate, counting_entry, refresh_standings
from shroom_platform.common.compression import unpack_json
from shroom_platform.common.plans import Preview
from shroom_platform.datasets import store
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.submissions.queue import rescore
from shroom_platform.teams.membership import notify_team
from shroom_platform.teams.models import Team
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.metrics import Metric
from shroom_scoring.numbers import format_metric
from shroom_scoring.problems import Findings
from shroom_scoring.uncertainty.resamples import Metrics


def outdated_versions(split: Split, dataset: Dataset) -> list[int]:
    """Return the ids of the split's versions whose entries can't be scored on the dataset.

    The current version is judged even if it has no entries, as one may come before the switch.
    """
    has_entries = Q(pk__in=split.entries.values("checked_against"))
    used = SplitVersion.objects.filter(has_entries | Q(pk=split.current_id))
    return [
        version.pk
        for version in used
        if not _predictions_carry_over(store.inputs_of_version(version, split.kind), dataset)
    ]


def _predictions_carry_over(old: Dataset, new: Dataset) -> bool:
    """Whether predictions made for the old dataset are valid for the new one.

    They are unless the new one adds datapoints or changes their texts. Dropping some does no harm.
    """
    kind = new.kind
    for item in new.items:
        if item.key not in old.positions:
            return False
        before = old.items[old.positions[item.key]].inputs
        for field in kind.schema.text_fields:
            if before.get(field) and before[field] != item.inputs.get(field):
                return False
        if kind.size(before) != kind.size(item.inputs):
            return False
    return True


def update_entries(split: Split, outdated: list[int]) -> None:
    """Mark the entries of the `outdated` versions, and rescore the others.

    Call it under the competition's lock, once the split has its new version.
    """
    newly_outdated = split.entries.filter(checked_against__in=outdated, is_outdated=False)
    for team in Team.objects.filter(pk__in=newly_outdated.values("submission__team")):
        text = (
            f"The datapoints of {split} have changed, so your uploads for it are outdated and no "
            "longer count. Their quota is refunded. Please download the split and upload again."
        )
        notify_team(team, f"{split} has changed", text)
    newly_outdated.update(is_outdated=True, is_free=True)
    split.entries.filter(is_outdated=True).exclude(checked_against__in=outdated).update(
        is_outdated=False
    )
    refresh_standings(split.track.competition, split=split.pk)
    rescore(split)


@dataclass(frozen=True)
class RankMove:
    """A team's rank and score before and after a change. None means it isn't on the board."""

    team: str
    rank_before: int | None
    rank_after: int | None
    before: float | None
    after: float | None
    """`before` and `after` are the team's scores on the first ranking metric."""

    @property
    def places_up(self) -> int:
        if self.rank_before and self.rank_after:
            return self.rank_before - self.rank_after
        return 0


def rank_moves(
    board: Board, dataset: Dataset, order: Sequence[Metric] | None = None, ranking: str = OVERALL
) -> list[RankMove]:
    """Return how each team's place in a ranking would change on a dataset that is not yet saved.

    `order` holds the metrics of the dataset's kind that would rank it, if they change too. There
    are no moves by one of the task's own metrics, as only a job may run those.
    """
    present = ranking_metrics(board.track.competition, ranking)
    order = order or present
    if order[0].is_own:
        return []
    official = view_board(OPERATOR, board, ranking, live=True, part=board.phase.official_part)
    before = {row.name: row for row in official.rows if row.team_id}
    after = _counted_metrics(board, dataset, order)
    ranks = ranks_of(ranking_key(metrics, order) for metrics in after.values())
    moves = [
        RankMove(
            team,
            rank_before=before[team].rank if team in before else None,
            rank_after=ranks[ranking_key(after[team], order)] if team in after else None,
            before=present[0].value_in(before[team].metrics) if team in before else None,
            after=order[0].value_in(after[team]) if team in after else None,
        )
        for team in before | after
    ]
    last_place = len(moves) + 1
    return sorted(moves, key=lambda move: move.rank_after or last_place)


def criterion_previews(board: Board, dataset: Dataset) -> list[Preview]:
    """Return how the ranking of each of several criteria would move on an unsaved dataset."""
    rankings = (kind.metrics.criterion_rankings for kind in (board.split.kind, dataset.kind))
    return [
        moves_preview(board, moves, then, now)
        for now, then in zip(*rankings, strict=False)
        if (moves := rank_moves(board, dataset, [then], now.name))
    ]


def moves_preview(
    board: Board, moves: Sequence[RankMove], then: Metric | None = None, by: Metric | None = None
) -> Preview:
    """Return the moves as a plan's table. `then` is the first ranking metric, if that changes.

    `by` is the metric that has the ranking now, if it isn't the overall one.
    """
    now = by or board.track.competition.ranking[0]
    scores = [f"{now.title} now", f"{(then or now).title} then"]
    rows = [
        [
            move.team,
            str(move.rank_before or "none"),
            str(move.rank_after or "none"),
            f"{move.places_up:+d}" if move.places_up else "",
            format_metric(move.before) if move.rank_before else "",
            format_metric(move.after) if move.rank_after else "",
        ]
        for move in moves
    ]
    ranks = f"ranks by {by.title}" if by else "ranks"
    title = f"How the {ranks} of {board.phase} would move on {board.track}"
    return Preview(title, ["Team", "Rank now", "Rank then", "Move", *scores], rows)


def _counted_metrics(board: Board, dataset: Dataset, order: Sequence[Metric]) -> dict[str, Metrics]:
    """Score every entry on the dataset, and return the metrics that would count for each team."""
    gold = {item.key: item.gold for item in dataset.items if item.gold is not None}
    if not gold:
        return {}
    live, official = _parts_of(board, gold)
    entries = (
        board.split.entries.eligible()
        .filter(phase=board.phase, submission__team__disqualified_for="")
        .exclude(checked_against__in=outdated_versions(board.split, dataset))
        .values_list(
            "submission__team__name", "pk", "packed", "submission__received_at", "chosen_at"
        )
    )

    def scored(packed: bytes | memoryview, part: dict[str, Fields]) -> Metrics:
        predictions = unpack_json(packed)
        predicted = [predictions[key] for key in part]
        return dataset.kind.metrics.evaluate(list(part.values()), predicted, Findings())

    candidates: dict[str, list[Candidate]] = defaultdict(list)
    for team, pk, packed, received_at, chosen_at in entries.iterator(100):
        candidates[team].append(Candidate(pk, scored(packed, live), received_at, chosen_at))
    counting = {
        team: counting_entry(group, board.phase.counts, order) for team, group in candidates.items()
    }
    if not board.phase.is_divided:
        return {team: each.metrics for team, each in counting.items()}
    stored = board.split.entries.values_list("packed", flat=True)
    return {team: scored(stored.get(pk=each.key), official) for team, each in counting.items()}


def _parts_of(board: Board, gold: dict[str, Fields]) -> tuple[dict[str, Fields], dict[str, Fields]]:
    """Divide new gold as the board's present version is, into its live and its official part."""
    if not board.phase.is_divided:
        return gold, gold
    keys = public_keys(OPERATOR, board)
    public = {key: each for key, each in gold.items() if key in keys}
    private = {key: each for key, each in gold.items() if key not in keys}
    return public or gold, private or gold
