"""Metrics between two arrays of numbers: ratings, or shares of votes and probabilities."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.metrics import PROBABILITIES, VOTES, Metric, Undefined
from shroom_scoring.metrics.counts import Counts, Indices, Values, column_blocks, ratio
from shroom_scoring.metrics.spearman import resampled_spearman, spearman

Formula = Callable[[Values, Values, Counts], Values]
"""A function that gives a metric in each resample, and NaN where it is undefined."""

_NO_SPREAD = 1e-13
"""A variance below this share of the mean square is rounding error, and counts as zero."""


def _means(columns: list[Values], counts: Counts) -> Values:
    """Return the mean of each of the columns (a row) in each resample (a column)."""
    table = np.array([np.ones(len(counts)), *columns])
    sums = np.hstack([table @ block for block in column_blocks(counts, len(counts))])
    means: Values = sums[1:] / sums[0]
    return means


def _standardized(values: Values) -> Values:
    """Scale and centre values, so that their squares neither overflow nor cancel."""
    scaled = values / (np.abs(values).max() or 1)
    centred: Values = scaled - np.median(scaled)
    return centred


def pearson(gold: Values, predictions: Values, counts: Counts) -> Values:
    x, y = _standardized(gold), _standardized(predictions)
    mean_x, mean_y, xx, yy, xy = _means([x, y, x * x, y * y, x * y], counts)
    spread_x, spread_y = xx - mean_x**2, yy - mean_y**2
    varies = (spread_x > _NO_SPREAD * xx) & (spread_y > _NO_SPREAD * yy)
    spread = np.sqrt(np.where(varies, spread_x * spread_y, 0))
    return ratio(xy - mean_x * mean_y, spread).clip(-1, 1)


def kendall(gold: Values, predictions: Values, counts: Counts) -> Values:
    """Return Kendall's τ-b, from exact counts of the pairs that are tied or out of order."""
    ranks = [np.unique(each, return_inverse=True)[1] for each in (gold, predictions)]
    y, x = sorted(ranks, key=np.max)  # the work grows with the number of values of y
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    values = []
    for block in column_blocks(counts, len(counts)):
        drawn = block[order].astype(np.int64)
        pairs, in_x, in_y, in_both = (
            _pairs_within(groups, drawn) for groups in (0 * x, x, y, x * (y.max() + 1) + y)
        )
        surplus = pairs - in_x - in_y + in_both - 2 * _inversions(y, drawn)
        values.append(ratio(surplus, np.sqrt((pairs - in_x) * (pairs - in_y).astype(float))))
    return np.concatenate(values)


def _pairs_within(groups: Indices, drawn: NDArray[np.int64]) -> Any:
    """Count the pairs of drawn items that are in the same group, in each resample."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    sizes = np.add.reduceat(drawn[order], starts, axis=0)
    return (sizes * (sizes - 1) // 2).sum(axis=0)


def _inversions(ranks: Indices, drawn: NDArray[np.int64]) -> Any:
    """Count the pairs of drawn items whose earlier one has the greater rank, in each resample.

    Each such pair is counted at the highest bit in which its ranks differ.
    """
    found = np.zeros(drawn.shape[1], dtype=np.int64)
    for bit in range(int(ranks.max()).bit_length()):
        order = np.argsort(ranks >> bit + 1, kind="stable")
        higher_bits, has_bit = ranks[order] >> bit + 1, (ranks[order] >> bit & 1).astype(bool)
        weights = drawn[order]
        greater = np.where(has_bit[:, None], weights, 0)
        before = greater.cumsum(axis=0) - greater
        before -= before[np.searchsorted(higher_bits, higher_bits)]
        found += np.einsum("ir,ir->r", weights[~has_bit], before[~has_bit])
    return found


def mean_absolute_error(gold: Values, predictions: Values, counts: Counts) -> Values:
    errors: Values = _means([abs(gold - predictions)], counts)[0]
    return errors


def root_mean_squared_error(gold: Values, predictions: Values, counts: Counts) -> Values:
    errors: Values = np.sqrt(_means([(gold - predictions) ** 2], counts)[0])
    return errors


def _require_spread(gold: Values, predictions: Values) -> None:
    for side, values in (("prediction", predictions), ("value of the gold", gold)):
        if (values == values[0]).all():
            raise Undefined(f"every {side} is the same")


def _on_the_whole(formula: Formula, *, is_correlation: bool) -> Callable[[Values, Values], float]:
    def compute(gold: Values, predictions: Values) -> float:
        if is_correlation:
            _require_spread(gold, predictions)
        return float(formula(gold, predictions, np.ones((len(gold), 1), dtype=np.uint8))[0])

    return compute


def _rank_correlation(gold: Values, predictions: Values) -> float:
    _require_spread(gold, predictions)
    return spearman(gold, predictions) or 0.0


_CORRELATIONS = [
    Metric(
        name="pearson",
        kind="ratings",
        title="Pearson r",
        description="The linear correlation between the predictions and the gold.",
        compute=_on_the_whole(pearson, is_correlation=True),
        resample=pearson,
    ),
    Metric(
        name="kendall",
        kind="ratings",
        title="Kendall τ",
        description="Kendall's τ-b, a rank correlation between the predictions and the gold.",
        compute=_on_the_whole(kendall, is_correlation=True),
        resample=kendall,
    ),
]
METRICS = [
    *_CORRELATIONS,
    *(
        replace(
            each,
            kind="binary",
            description=each.description.replace("predictions", "probabilities").replace(
                "the gold", "the share of votes"
            ),
            needs=(PROBABILITIES, VOTES),
        )
        for each in _CORRELATIONS
    ),
    Metric(
        name="spearman",
        kind="ratings",
        title="Spearman ρ",
        description="The rank correlation between the predictions and the gold.",
        version="1,ties=mean",
        compute=_rank_correlation,
        resample=resampled_spearman,
    ),
    Metric(
        name="mae",
        kind="ratings",
        title="MAE",
        description="The mean distance of the predictions from the gold.",
        higher_is_better=False,
        compute=_on_the_whole(mean_absolute_error, is_correlation=False),
        resample=mean_absolute_error,
    ),
    Metric(
        name="rmse",
        kind="ratings",
        title="RMSE",
        description="The root of the mean squared distance of the predictions from the gold.",
        higher_is_better=False,
        compute=_on_the_whole(root_mean_squared_error, is_correlation=False),
        resample=root_mean_squared_error,
    ),
]
