"""The intervals and possible ranks of a board's rows, for pages, the API, exports and reports."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Max

from shroom_platform.boards.models import MetricRun, Rescoring
from shroom_platform.boards.ranks import Row, other_scores, ranking_key
from shroom_platform.boards.resamples import load_resamples
from shroom_platform.boards.view import BoardView
from shroom_platform.common.precision import Estimate, Precision
from shroom_platform.competitions.models import Part
from shroom_platform.submissions.models import Score
from shroom_scoring.metrics import Metric, ordered_values
from shroom_scoring.uncertainty.ranks import RankUncertainty, rank_uncertainties
from shroom_scoring.uncertainty.resamples import Interval, Metrics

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
    """Add intervals and possible ranks to some of the view's rows, such as one page of them.

    Each returned row has every metric of the view, with None for one that its score lacks.
    """
    uncertainty = view.frozen_uncertainty or uncertainty_of(view, rows)
    results = []
    for row in rows:
        intervals, rank_range, is_level = uncertainty[str(row.score_id)]
        values = ordered_values(view.metrics, row.metrics)
        results.append(
            RowWithUncertainty(
                row._replace(metrics=values),
                intervals_of(values, intervals, view.precision),
                (rank_range[0], rank_range[1]) if rank_range else None,
                is_level,
            )
        )
    return results


def intervals_of(
    values: Metrics, stored: dict[str, Any], precision: Precision
) -> dict[str, Interval | None]:
    """Return the stored interval of each value, or None where the value is undefined."""
    return {
        name: None if value is None else precision.interval(stored.get(name))
        for name, value in values.items()
    }


def uncertainty_of(view: BoardView, rows: Sequence[Row]) -> dict[str, Any]:
    """Read each row's intervals, range of ranks and `is_level` from its score as that is now.

    The keys are the scores' ids as text, so that a snapshot can store the result as JSON.
    """
    ids, other = [row.score_id for row in rows], view.other_part
    if other:
        intervals = {pk: found["intervals"] for pk, found in other_scores(ids, other).items()}
    else:
        intervals = dict(Score.objects.filter(pk__in=ids).values_list("pk", "intervals"))
    ranked = tuple(
        (row.score_id, row.rank, ranking_key(row.metrics, view.ranking))
        for row in view.rows
        if row.rank
    )
    by_score = _cached_rank_uncertainties(ranked, tuple(view.ranking), other, _changed_at(view))
    found = {}
    for row in rows:
        ranks = by_score.get(row.score_id)
        rank_range, is_level = (ranks.rank_range, ranks.is_level) if ranks else (None, None)
        found[str(row.score_id)] = (intervals.get(row.score_id) or {}, rank_range, is_level)
    return found


def _changed_at(view: BoardView) -> datetime:
    """Return when the resamples of one of the view's scores were last replaced or added to."""
    jobs = (Rescoring, MetricRun) if any(each.is_own for each in view.ranking) else (Rescoring,)
    times = (
        job._default_manager.filter(score__version=view.version).aggregate(at=Max("finished_at"))
        for job in jobs
    )
    return max(each["at"] or view.version.created_at for each in times)


@lru_cache(CACHED_BOARDS)
def _cached_rank_uncertainties(
    ranked: tuple[tuple[int, int, tuple[float, ...]], ...],
    order: tuple[Metric, ...],
    other: Part | None,
    _time: datetime,
) -> dict[int, RankUncertainty]:
    """Return the uncertainty of each rank by score id, given each score's id, rank and ranking key.

    `_time` only completes the cache's key. It is when a score was last computed again, or
    else the version's time, which tells apart databases with the same ids.
    """
    resampled = load_resamples([score for score, _, _ in ranked], other)
    ranks = {score: rank for score, rank, _ in ranked if score in resampled}
    if any(resampled[score].lacks_interval(order[0].name) for score in ranks):
        return {}
    found = rank_uncertainties([resampled[score] for score in ranks], list(ranks.values()), order)
    return dict(zip(ranks, found, strict=True))
