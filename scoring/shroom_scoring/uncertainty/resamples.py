"""A score on 1,000 resamples of its datapoints. All systems on a split get the same ones."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.analysis import Mask
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.metrics import TaskMetrics
from shroom_scoring.metrics.counts import Counts, Values
from shroom_scoring.problems import Findings

RESAMPLES = 1_000
ALPHA = 0.05
"""The significance level, which is also the share of resamples that an interval leaves out."""
MOST_RESAMPLED = 20_000
"""Of a larger split, a fixed sample of this size is resampled, and its spread is scaled down."""

Interval = tuple[float, float]
Metrics = dict[str, float | None]

_DRAWN_AT_ONCE = 10


@dataclass(frozen=True)
class Resampled:
    """A system's metrics on a split, and their values in each resample."""

    metrics: Metrics
    values: dict[str, Values]
    hits: dict[str, Mask]
    """See `TaskMetrics.hits`."""
    size: int

    @cached_property
    def intervals(self) -> dict[str, Interval | None]:
        return {name: interval(self.values[name]) for name in self.metrics}


def resample(
    scorer: TaskMetrics,
    gold: Sequence[Fields],
    predictions: Sequence[Any],
    seed: str,
    findings: Findings | None = None,
) -> Resampled:
    """Score the predictions on the split and on each resample. `seed` is its content hash.

    `scipy.stats.bootstrap` is too slow for every scoring job; see benchmarks/resampling.py.
    """
    metrics = scorer.evaluate(gold, predictions, findings or Findings())
    if len(gold) <= MOST_RESAMPLED:
        values = scorer.resample(gold, predictions, draw_counts(len(gold), seed))
    else:
        values = _from_a_sample(scorer, gold, predictions, seed, metrics)
    return Resampled(metrics, values, scorer.hits(gold, predictions), len(gold))


def _from_a_sample(
    scorer: TaskMetrics,
    gold: Sequence[Fields],
    predictions: Sequence[Any],
    seed: str,
    metrics: Metrics,
) -> dict[str, Values]:
    """Estimate a large split's resampled metrics from those of a fixed sample of it.

    A metric's spread shrinks with the square root of the number of datapoints.
    """
    chosen = np.argsort(_random_bits(f"{seed}:sample").random_raw(len(gold)))[:MOST_RESAMPLED]
    part = resample(scorer, [gold[i] for i in chosen], [predictions[i] for i in chosen], seed)
    scale = math.sqrt(MOST_RESAMPLED / len(gold))
    whole, centre = (
        {name: math.nan if value is None else value for name, value in each.items()}
        for each in (metrics, part.metrics)
    )
    return {name: whole[name] + scale * (part.values[name] - centre[name]) for name in metrics}


def _random_bits(seed: str) -> "np.random.PCG64":  # quoted, so that only its users load it
    """Return a seeded source of random bits.

    NumPy keeps raw bits the same in all its versions, so old and new scores stay paired.
    """
    return np.random.PCG64(int.from_bytes(hashlib.sha256(seed.encode()).digest()))


@lru_cache(8)
def draw_counts(size: int, seed: str) -> Counts:
    """Return how often each of `size` items is drawn, with replacement, in each resample."""
    bits = _random_bits(seed)
    by_resample = np.empty((RESAMPLES, size), dtype=np.uint8)
    offsets = size * np.arange(_DRAWN_AT_ONCE)[:, None]
    for rows in by_resample.reshape(-1, _DRAWN_AT_ONCE * size):
        halves = bits.random_raw(len(rows) // 2).astype("<u8", copy=False).view("<u4")
        cells = halves.astype(np.int64).reshape(_DRAWN_AT_ONCE, size)
        # Scale 32 random bits to an item's position, then count each resample in its own range.
        cells *= size
        cells >>= 32
        cells += offsets
        rows[:] = np.bincount(cells.ravel(), minlength=len(rows))
    counts = np.ascontiguousarray(by_resample.T)
    counts.flags.writeable = False
    return counts


def interval(values: NDArray[Any]) -> Interval | None:
    """Return the range of the middle 95% of the values that aren't NaN, if there are any."""
    defined = values[~np.isnan(values)]
    if not len(defined):
        return None
    low, high = np.quantile(defined, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)
