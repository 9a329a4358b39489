"""How sure a board's rows are. Pages, API, exports and the report all ask here."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from shroom_platform.analysis.resamples import load_resamples
from shroom_platform.boards.ranking import Row
from shroom_platform.boards.view import BoardView
from shroom_platform.common.estimates import Estimate
from shroom_platform.submissions.models import Score
from shroom_scoring.uncertainty.ranks import RankUncertainty, rank_uncertainties
from shroom_scoring.uncertainty.resampling import Interval

CACHED_BOARDS = 128


class RowWithUncertainty(NamedTuple):
    row: Row
    intervals: dict[str, Interval | None]
    rank_range: tuple[int, int] | None
    is_level: bool | None
    """Whether it can't be told apart from the leader. Both are None for a row with no rank."""

    def estimate(self, metric: str) -> Estimate:
        return Estimate(self.row.metrics[metric], self.intervals[metric])


def with_uncertainty(view: BoardView, rows: Sequence[Row]) -> list[RowWithUncertainty]:
    """For some of the view's rows, such as a page of them."""
    scores = Score.objects.filter(pk__in=[row.score_id for row in rows])
    intervals = dict(scores.values_list("pk", "intervals"))
    ranked = tuple((row.score_id, row.rank) for row in view.rows if row.rank)
    found = _cached_rank_uncertainties(
        ranked, tuple(view.order), view.version.created_at.timestamp()
    )
    sure = []
    for row in rows:
        own, ranks = intervals.get(row.score_id) or {}, found.get(row.score_id)
        by_name = {name: own.get(name) for name in view.board.split.kind.ordered(row.metrics)}
        sure.append(
            RowWithUncertainty(row, by_name, ranks.rank_range, ranks.is_level)
            if ranks
            else RowWithUncertainty(row, by_name, None, None)
        )
    return sure


@lru_cache(CACHED_BOARDS)
def _cached_rank_uncertainties(
    ranked: tuple[tuple[int, int], ...], order: tuple[str, ...], _database: float
) -> dict[int, RankUncertainty]:
    """Scores never change, so their ids settle the answer, for as long as ids aren't reused."""
    resampled = load_resamples(score for score, _ in ranked)
    ranks = {score: rank for score, rank in ranked if score in resampled}
    found = rank_uncertainties([resampled[score] for score in ranks], list(ranks.values()), order)
    return dict(zip(ranks, found, strict=True))
