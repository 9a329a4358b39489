"""A score on 1,000 resamples of its datapoints. All systems on a split get the same ones.

Datapoints of one group, such as the answers to a question, tend to be right or wrong together. So
a resample draws whole groups, and a datapoint without a group is a group of its own.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.analysis import Mask
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.metrics import TaskMetrics
from shroom_scoring.metrics.counts import Counts, Indices, Values
from shroom_scoring.problems import Findings

RESAMPLES = 1_000
ALPHA = 0.05
"""The significance level, which is also the share of resamples that an interval leaves out."""
MOST_RESAMPLED = 20_000
"""Of a larger split, a fixed sample of this size is resampled, and its spread is scaled down."""
FEWEST_SAMPLED_GROUPS = 500
"""The sample of a large split has at least this many groups, however large they are."""

Interval = tuple[float, float]
Metrics = dict[str, float | None]
Groups = Sequence[str | None]
"""The name of each datapoint's group, or None for one that stands alone."""

_DRAWN_AT_ONCE = 10


@dataclass(frozen=True)
class Resampled:
    """A system's metrics on a split, and their values in each resample."""

    metrics: Metrics
    values: dict[str, Values]
    hits: dict[str, Mask]
    """See `TaskMetrics.hits`. Grouped datapoints have none, as exact tests need independence."""
    size: int
    """How many groups it has, which is the number of datapoints if they aren't grouped."""

    @cached_property
    def intervals(self) -> dict[str, Interval | None]:
        return {name: interval(self.values[name]) for name in self.metrics}

    def lacks_interval(self, metric: str) -> bool:
        """Whether a metric has a value but no resamples, so that nothing says how sure that is."""
        return self.metrics.get(metric) is not None and bool(np.isnan(self.values[metric]).all())


@dataclass(frozen=True)
class Sampling:
    """Which datapoints of a split are resampled, and in which groups."""

    places: Indices
    """The positions of those datapoints in the split. A large split has only a sample of them."""
    groups: Indices
    """The group of each, numbered from 0 in the order of `places`."""
    total: int
    """How many groups the whole split has."""
    seed: str

    @classmethod
    def of(cls, size: int, groups: Groups | None, seed: str) -> "Sampling":
        numbers = np.arange(size) if groups is None else _numbered(groups)
        members = np.bincount(numbers)
        if size <= MOST_RESAMPLED:
            return cls(np.arange(size), numbers, len(members), seed)
        shuffled = np.argsort(_random_bits(f"{seed}:sample").random_raw(len(members)))
        fitting = np.searchsorted(members[shuffled].cumsum(), MOST_RESAMPLED, "right")
        numbers = np.argsort(shuffled)[numbers]
        taken = np.count_nonzero(numbers < max(int(fitting), FEWEST_SAMPLED_GROUPS))
        places = np.argsort(numbers, kind="stable")[:taken]
        return cls(places, numbers[places], len(members), seed)

    @property
    def group_counts(self) -> Counts:
        """How often each group is drawn in each resample."""
        return draw_counts(int(self.groups.max()) + 1, self.seed)

    def counts(self) -> Iterator[Counts]:
        """Yield how often each datapoint is drawn, for as many resamples at a time as is safe."""
        counts = self.group_counts
        if len(counts) == len(self.places):
            yield counts
            return
        for block in np.array_split(counts, math.ceil(len(self.places) / MOST_RESAMPLED), axis=1):
            yield block[self.groups]

    @property
    def has_spread(self) -> bool:
        """Whether resamples can differ. Those of a single group would give a false certainty."""
        return self.total > 1 or len(self.places) == 1

    @property
    def is_sample(self) -> bool:
        return int(self.groups.max()) + 1 < self.total

    def scaled(self, values: Values, of_sample: float | None, of_split: float | None) -> Values:
        """Estimate a metric in the whole split's resamples from its values in the sample's.

        A metric's spread shrinks with the square root of the number of groups.
        """
        if of_sample is None or of_split is None:
            return undefined_values()
        scale = math.sqrt((int(self.groups.max()) + 1) / self.total)
        return of_split + scale * (values - of_sample)


def _numbered(groups: Groups) -> Indices:
    """Number the groups in the order in which they first occur, whatever they are called."""
    numbers: dict[str | int, int] = {}
    names = (group or place for place, group in enumerate(groups))
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.intp)


def undefined_values() -> Values:
    """Return the resamples of a metric that has no interval."""
    return np.full(RESAMPLES, np.nan)


def resample(
    scorer: TaskMetrics,
    gold: Sequence[Fields],
    predictions: Sequence[Any],
    seed: str,
    findings: Findings | None = None,
    groups: Groups | None = None,
) -> Resampled:
    """Score the predictions on the split and on each resample. `seed` is its content hash.

    `scipy.stats.bootstrap` is too slow for every scoring job; see benchmarks/resampling.py.
    """
    findings = findings or Findings()
    paired = scorer.paired(gold, predictions)
    metrics = scorer.values(paired, findings)
    sampling = Sampling.of(len(gold), groups, seed)
    if not sampling.has_spread:
        findings.warn("one-group", "There are no intervals, as all datapoints are in one group.")
        return Resampled(metrics, {name: undefined_values() for name in metrics}, {}, 1)
    hits = {} if sampling.total < len(gold) else scorer.hits(paired)
    if len(gold) > MOST_RESAMPLED:
        paired = scorer.paired(
            *([side[i] for i in sampling.places] for side in (gold, predictions))
        )
    blocks = [scorer.resample(paired, counts) for counts in sampling.counts()]
    values = {name: np.concatenate([block[name] for block in blocks]) for name in metrics}
    if sampling.is_sample:
        centre = scorer.values(paired, Findings())
        values = {n: sampling.scaled(values[n], centre[n], metrics[n]) for n in metrics}
    return Resampled(metrics, values, hits, sampling.total)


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
    defined.sort()
    return _quantile(defined, ALPHA / 2), _quantile(defined, 1 - ALPHA / 2)


def _quantile(ordered: NDArray[Any], share: float) -> float:
    """Return what `np.quantile` does, whose imports would be a twentieth of `shroom score`."""
    place, rest = divmod((len(ordered) - 1) * share, 1)
    below, above = ordered[int(place)], ordered[min(int(place) + 1, len(ordered) - 1)]
    gap = float(above - below)
    return float(below) + gap * rest if rest < 0.5 else float(above) - gap * (1 - rest)
