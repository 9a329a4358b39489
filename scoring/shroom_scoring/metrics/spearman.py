"""Spearman's rank correlation."""

import math
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shroom_scoring.metrics import PROBABILITIES, VOTES, Metric, Undefined
from shroom_scoring.metrics.counts import (
    Counts,
    Values,
    column_blocks,
    ratio,
    running_totals,
    sizes,
    steps,
    tie_groups,
)

_FITS_INT64 = 2_000_000  # the sums below reach n³/3


def spearman(first: ArrayLike, second: ArrayLike) -> float | None:
    """Return Spearman's ρ, or None if either side is constant.

    Unlike SciPy's, it sums exact integers, so systems that tie in theory tie to the last bit.
    """
    x, y = _centred_ranks(first), _centred_ranks(second)
    return _normalized(int(x @ y), int(x @ x) * int(y @ y))


def spearman_of_runs(first: list[float], second: list[float], widths: list[int]) -> float | None:
    """Return `spearman` of two sides in which each value is repeated as often as its width says."""
    x, y = _ranks_of_runs(first, widths), _ranks_of_runs(second, widths)

    def product(left: list[int], right: list[int]) -> int:
        return sum(map(mul, map(mul, left, right), widths))

    return _normalized(product(x, y), product(x, x) * product(y, y))


def _normalized(covariance: int, spread: int) -> float | None:
    return math.copysign(math.sqrt(covariance**2 / spread), covariance) if spread else None


def _ranks_of_runs(values: list[float], widths: list[int]) -> list[int]:
    ties = dict.fromkeys(sorted(values), 0)
    for value, width in zip(values, widths, strict=True):
        ties[value] += width
    ranks, below, size = {}, 0, sum(widths)
    for value, count in ties.items():
        ranks[value] = 2 * below + count - size
        below += count
    return [ranks[value] for value in values]


def _centred_ranks(values: ArrayLike) -> NDArray[np.int64]:
    """Return twice each value's distance from the middle rank, with ties at their mean rank."""
    _, group, ties = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    ranks: NDArray[np.int64] = (2 * np.cumsum(ties) - ties - group.size)[group]
    return ranks if group.size <= _FITS_INT64 else ranks.astype(object)


def resampled_spearman(first: ArrayLike, second: ArrayLike, counts: Counts) -> Values:
    """Return Spearman's ρ in each resample.

    A value's rank in a resample follows from how many drawn items are at or below it. This is
    fastest when `first` has few distinct values.
    """
    # Narrow integers are much faster, and hold the ranks and sums of all but the largest resamples.
    is_small = sizes(counts).max() < 2**15
    rank_type, sum_type = (np.int16, np.int32) if is_small else (np.int64, np.int64)
    x_order, _, x_ends = tie_groups(first)
    y_order, y_group, y_ends = tie_groups(second)
    y_group = y_group[x_order]
    values = []
    for block in column_blocks(counts, len(counts)):
        by_x = block.take(x_order, axis=0)
        x, x_spread = _ranks_of_groups(running_totals(by_x, x_ends, rank_type))
        y_totals = running_totals(block.take(y_order, axis=0), y_ends, rank_type)
        y, y_spread = _ranks_of_groups(y_totals)
        weighted = np.multiply(y.take(y_group, axis=0), by_x, dtype=sum_type)
        y_sums = steps(running_totals(weighted, x_ends, sum_type))
        covariance = np.einsum("gr,gr->r", x, y_sums, dtype=np.int64)
        values.append(ratio(covariance, np.sqrt(x_spread * y_spread)))
    return np.concatenate(values)


def _ranks_of_groups(totals: NDArray[Any]) -> tuple[NDArray[Any], Values]:
    """Return the centred rank of each group of ties, and the drawn items' sum of squared ranks."""
    ties, size = steps(totals), totals[-1]
    ranks = totals - size
    ranks += totals
    ranks -= ties
    fits = int(ties.max()) ** 2 * int(size.max()) < 2**24  # so that single precision is exact
    tied: NDArray[Any] = ties.astype(np.float32 if fits else np.float64)
    cubes = np.einsum("gr,gr,gr->r", tied, tied, tied).astype(np.float64)
    return ranks, (size.astype(np.float64) ** 3 - cubes) / 3


def correlation(shares: Values, probabilities: Values) -> float:
    value = spearman(shares, probabilities)
    if value is None:
        constant = "share of votes" if np.ptp(probabilities) else "probability"
        raise Undefined(f"every {constant} is the same")
    return value


METRICS = [
    Metric(
        name="spearman",
        kind="binary",
        title="Spearman ρ",
        description="The rank correlation between the probabilities and the shares of votes.",
        version="1,ties=mean",
        needs=(PROBABILITIES, VOTES),
        compute=correlation,
        resample=resampled_spearman,
    ),
]
