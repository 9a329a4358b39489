"""Metrics that follow from how many yeses and noes were right and wrong."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.counts import Counts, Values, sizes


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
    return Confusion(*(sizes(counts[cell]).astype(float) for cell in cells))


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


def accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    hits = np.equal(gold, predicted)
    return int(hits.sum()) / int(hits.size)


def resampled_accuracy(gold: ArrayLike, predicted: ArrayLike, counts: Counts) -> Values:
    return sizes(counts[np.equal(gold, predicted)]) / sizes(counts)


def balanced_accuracy(cells: Confusion) -> Values:
    # As in scikit-learn, an answer that the gold never gives is left out of the mean.
    sides = (cells, cells.flipped)
    answers = np.count_nonzero([side.hits + side.misses for side in sides], axis=0)
    means: Values = (recall(cells) + recall(cells.flipped)) / answers
    return means


def macro_f1(cells: Confusion) -> Values:
    # As in scikit-learn, an answer that neither side ever gives is left out of the mean.
    is_perfect = cells.false_alarms + cells.misses == 0
    return np.where(is_perfect, 1.0, (f1(cells) + f1(cells.flipped)) / 2)


def mcc(cells: Confusion) -> Values:
    hits, alarms, misses, rejections = cells
    spread = (hits + alarms) * (hits + misses) * (rejections + alarms) * (rejections + misses)
    return share(hits * rejections - alarms * misses, np.sqrt(spread))


METRICS = [
    Metric(
        name="accuracy",
        kind="binary",
        title="Accuracy",
        description="The share of labels that equal the gold.",
        compute=accuracy,
        resample=resampled_accuracy,
        hits=np.equal,
    ),
    from_confusion(
        balanced_accuracy,
        name="balanced_accuracy",
        kind="binary",
        title="Balanced accuracy",
        description="The mean of the recall for yes and the recall for no.",
    ),
    from_confusion(
        precision,
        name="precision",
        kind="binary",
        title="Precision",
        description="The share of predicted yeses that are right.",
    ),
    from_confusion(
        recall,
        name="recall",
        kind="binary",
        title="Recall",
        description="The share of the gold's yeses that were found.",
    ),
    from_confusion(
        f1,
        name="f1",
        kind="binary",
        title="F1",
        description="The harmonic mean of precision and recall, for the answer yes.",
    ),
    from_confusion(
        macro_f1,
        name="macro_f1",
        kind="binary",
        title="Macro-F1",
        description="The mean of the F1 for yes and the F1 for no.",
    ),
    from_confusion(
        mcc,
        name="mcc",
        kind="binary",
        title="MCC",
        description="Matthews' correlation of the labels. It is 0 if either side is constant.",
    ),
]
