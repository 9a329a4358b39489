"""The ranks that teams could hold, had other datapoints been drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.paired import is_significant, p_value
from shroom_scoring.uncertainty.resamples import ALPHA, Resampled


@dataclass(frozen=True)
class RankUncertainty:
    rank_range: tuple[int, int]
    is_level: bool
    """Whether the team is the leader, or can't be told apart from it by the first metric."""


def rank_uncertainties(
    teams: Sequence[Resampled], ranks: Sequence[int], order: Sequence[Metric]
) -> list[RankUncertainty]:
    """Return each team's range of ranks, on a board ranked by the metrics in `order`.

    The leader must come first. A range is the middle 95% of a team's ranks in the resamples. It is
    widened to hold the team's own rank, and to first place if the team is level with the leader.
    """
    if not teams:
        return []
    drawn = np.sort(resampled_ranks(teams, order), axis=1)
    tail = int(drawn.shape[1] * ALPHA / 2)
    found = []
    for team, rank, best, worst in zip(
        teams, ranks, drawn[:, tail], drawn[:, -1 - tail], strict=True
    ):
        is_level = rank == 1 or (
            order[0].value_in(team.metrics) is not None
            and not is_significant(p_value(teams[0], team, order[0].name))
        )
        highest = 1 if is_level else min(int(best), rank)
        lowest = max(int(worst), rank)
        found.append(RankUncertainty((highest, lowest), is_level))
    return found


def resampled_ranks(teams: Sequence[Resampled], order: Sequence[Metric]) -> NDArray[np.int32]:
    """Return each team's rank (a row) in each resample (a column).

    The first two metrics decide, and teams that tie on both share a rank.
    """
    resamples = len(next(iter(teams[0].values.values())))
    keys = np.zeros((resamples, len(teams)), dtype=np.int64)
    for metric in order[:2]:
        keys <<= 32
        keys -= _as_integers(_goodness(teams, metric, resamples).T)
    best_first = np.argsort(keys, axis=1)
    keys = np.take_along_axis(keys, best_first, axis=1)
    places = np.tile(np.arange(1, len(teams) + 1, dtype=np.int32), (len(keys), 1))
    places[:, 1:][keys[:, 1:] == keys[:, :-1]] = 0
    ranks = np.empty_like(places)
    np.put_along_axis(ranks, best_first, np.maximum.accumulate(places, axis=1), axis=1)
    return np.ascontiguousarray(ranks.T)


def _goodness(teams: Sequence[Resampled], metric: Metric, resamples: int) -> NDArray[np.float32]:
    """Return each team's resampled values, greater for better. They are NaN if it lacks them."""
    values = np.full((len(teams), resamples), np.nan, dtype=np.float32)
    for row, team in zip(values, teams, strict=True):
        if metric.name in team.values and not metric.missing:
            row[:] = team.values[metric.name]
    return values if metric.higher_is_better else -values


def _as_integers(values: NDArray[np.float32]) -> NDArray[np.int32]:
    """Map floats to integers in the same order, with NaN lowest.

    Two such integers fit into one key, which sorts far faster than two keys.
    """
    bits = np.where(np.isnan(values), -np.inf, values).view(np.int32)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)
