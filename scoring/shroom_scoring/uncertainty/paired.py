"""Whether two systems really differ, on the same datapoints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from shroom_scoring.uncertainty.resamples import ALPHA, Interval, Resampled, interval

EXACT, NORMAL = "McNemar's exact test", "a normal approximation"


@dataclass(frozen=True)
class Difference:
    """The first system's score minus the second's. The numbers are None if one is undefined."""

    value: float | None
    interval: Interval | None
    p_value: float | None
    test: str


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    difference: Difference
    corrected: float | None
    """The p-value after Holm's correction for all the pairs."""


def is_significant(p_value: float | None) -> bool:
    """Whether a p-value shows a significant difference."""
    return p_value is not None and p_value < ALPHA


def difference(first: Resampled, second: Resampled, metric: str) -> Difference:
    test = EXACT if metric in first.hits else NORMAL
    a, b = first.metrics.get(metric), second.metrics.get(metric)
    if a is None or b is None:
        return Difference(None, None, None, test)
    spread = interval(first.values[metric] - second.values[metric])
    return Difference(a - b, spread, p_value(first, second, metric), test)


def p_value(first: Resampled, second: Resampled, metric: str) -> float | None:
    """Return the two-sided p-value of the difference between two systems' scores.

    It isn't counted from the resamples, as that would be too coarse for Holm's correction.
    """
    a, b = first.metrics.get(metric), second.metrics.get(metric)
    if a is None or b is None:
        return None
    if metric in first.hits and metric in second.hits:
        ours, theirs = first.hits[metric], second.hits[metric]
        return mcnemar(int(np.count_nonzero(ours > theirs)), int(np.count_nonzero(ours < theirs)))
    if a == b:
        return 1.0
    gaps = first.values[metric] - second.values[metric]
    gaps = gaps[~np.isnan(gaps)]
    # With fewer than three groups, the resamples can't give a standard error.
    if len(gaps) < 2 or first.size < 3:
        return None
    error = float(gaps.std(ddof=1))
    if not error:
        return 0.0
    # These are both tails of the normal distribution. See `mcnemar` for why SciPy isn't used.
    return math.erfc(abs(a - b) / error / math.sqrt(2))


@lru_cache(4096)
def mcnemar(only_first: int, only_second: int) -> float:
    """Return McNemar's exact p-value, given how many datapoints only each system got right.

    It equals `scipy.stats.binomtest`. Every leaderboard page runs it for each team, and SciPy is
    too slow for that, both to import and to call.
    """
    fewer, trials = min(only_first, only_second), only_first + only_second
    if trials - 2 * fewer <= 1:
        return 1.0
    ways = math.lgamma(trials + 1) - math.lgamma(fewer + 1) - math.lgamma(trials - fewer + 1)
    below = np.arange(fewer, 0, -1)
    tail = 1 + float(np.cumprod(below / (trials - below + 1)).sum())
    return 2 * tail * math.exp(ways - trials * math.log(2))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Apply Holm's step-down correction, which SciPy lacks. A None isn't counted as a test."""
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for step, (p, place) in enumerate(tested):
        corrected[place] = floor = min(1.0, max(floor, p * (len(tested) - step)))
    return corrected


def all_pairs(systems: Sequence[Resampled], metric: str) -> list[Pair]:
    places = list(combinations(range(len(systems)), 2))
    differences = [difference(systems[a], systems[b], metric) for a, b in places]
    corrected = holm([each.p_value for each in differences])
    return [
        Pair(first, second, found, p)
        for (first, second), found, p in zip(places, differences, corrected, strict=True)
    ]
