"""The intervals and possible ranks of a board's rows, for pages, the API, exports and reports."""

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
    """The best and worst rank that it could hold. None for a row with no rank."""
    is_level: bool | None
    """Whether it can't be told apart from the leader. None for a row with no rank."""

    def estimate(self, metric: str) -> Estimate:
        return Estimate(self.row.metrics[metric], self.intervals[metric])


def with_uncertainty(view: BoardView, rows: Sequence[Row]) -> list[RowWithUncertainty]:
    """Add intervals and possible ranks to some of the view's rows, such as one page of them."""
    scores = Score.objects.filter(pk__in=[row.score_id for row in rows])
    intervals = dict(scores.values_list("pk", "intervals"))
    ranked = tuple((row.score_id, row.rank) for row in view.rows if row.rank)
    uncertainties = _cached_rank_uncertainties(
        ranked, tuple(view.order), view.version.created_at.timestamp()
    )
    results = []
    for row in rows:
        stored = intervals.get(row.score_id) or {}
        by_name = {name: stored.get(name) for name in view.board.split.kind.ordered(row.metrics)}
        if ranks := uncertainties.get(row.score_id):
            results.append(RowWithUncertainty(row, by_name, ranks.rank_range, ranks.is_level))
        else:
            results.append(RowWithUncertainty(row, by_name, None, None))
    return results


@lru_cache(CACHED_BOARDS)
def _cached_rank_uncertainties(
    ranked: tuple[tuple[int, int], ...], order: tuple[str, ...], _version_time: float
) -> dict[int, RankUncertainty]:
    """Return the uncertainty of each rank by score id, given pairs of score id and rank.

    Scores never change, so their ids are enough for the cache's key. `_version_time` is in the key
    only to tell apart databases that reuse the same ids.
    """
    resampled = load_resamples(score for score, _ in ranked)
    ranks = {score: rank for score, rank in ranked if score in resampled}
    found = rank_uncertainties([resampled[score] for score in ranks], list(ranks.values()), order)
    return dict(zip(ranks, found, strict=True))
