"""Metrics that follow from how many yeses and noes were right and wrong."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.counts import Counts, Values


class Confusion(NamedTuple):
    """The four cells of a confusion matrix, each with one count for each resample."""

    hits: Values
    false_alarms: Values
    misses: Values
    rejections: Values

    @property
    def flipped(self) -> "Confusion":
        """The same counts with no as the positive class."""
        return Confusion(self.rejections, self.misses, self.false_alarms, self.hits)


Tally = Callable[[Any, Any, Counts], Confusion]
"""A function that counts the cells in each resample, given gold and predictions."""


def of_labels(gold: ArrayLike, predictions: ArrayLike, counts: Counts) -> Confusion:
    """Count the cells, given a yes or no for each datapoint."""
    yes, flagged = np.asarray(gold, dtype=bool), np.asarray(predictions, dtype=bool)
    cells = (yes & flagged, ~yes & flagged, yes & ~flagged, ~yes & ~flagged)
    return Confusion(*(counts[cell].sum(axis=0, dtype=np.int32).astype(float) for cell in cells))


def from_confusion(
    formula: Callable[[Confusion], Values], tally: Tally = of_labels, **about: Any
) -> Metric:
    """Build a metric from its formula, which serves the whole split and its resamples alike."""

    def resample(gold: Any, predictions: Any, counts: Counts) -> Values:
        return formula(tally(gold, predictions, counts))

    def compute(gold: Any, predictions: Any) -> float:
        return float(resample(gold, predictions, np.ones((len(gold), 1), dtype=np.uint8))[0])

    return Metric(compute=compute, resample=resample, **about)


def share(part: Values, whole: Values) -> Values:
    """Divide elementwise, giving 0 where `whole` is zero, as scikit-learn does."""
    quotients: Values = np.divide(part, whole, out=np.zeros(len(part)), where=whole != 0)
    return quotients


def precision(cells: Confusion) -> Values:
    return share(cells.hits, cells.hits + cells.false_alarms)


def recall(cells: Confusion) -> Values:
    return share(cells.hits, cells.hits + cells.misses)


def f1(cells: Confusion) -> Values:
    return share(2 * cells.hits, 2 * cells.hits + cells.false_alarms + cells.misses)
