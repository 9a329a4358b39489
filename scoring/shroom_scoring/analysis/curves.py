"""The confusion matrix, and curves of a system's probabilities."""

from dataclasses import dataclass

import numpy as np

from shroom_scoring.kinds.analysis import Judged

MOST_POINTS = 100
BINS = 10


@dataclass(frozen=True)
class Confusion:
    found: int
    missed: int
    false_alarms: int
    passed: int


@dataclass(frozen=True)
class Threshold:
    """The result of flagging every unit whose probability is at least `probability`."""

    probability: float
    precision: float
    recall: float
    false_alarm_rate: float


@dataclass(frozen=True)
class Bin:
    """A bin of units, with their mean probability and their mean share of votes."""

    size: int
    probability: float
    share: float


def confusion(judged: Judged) -> Confusion:
    """Count the units by their gold label and the system's label."""
    passed, false_alarms, missed, found = np.bincount(2 * judged.labels + judged.flags, minlength=4)
    return Confusion(int(found), int(missed), int(false_alarms), int(passed))


def thresholds(judged: Judged) -> list[Threshold]:
    """Return the points of the precision-recall and ROC curves, the highest threshold first.

    There are none unless both labels occur. A long curve is thinned to points at even steps.
    """
    from sklearn.metrics import precision_recall_curve, roc_curve  # slow to import

    if judged.labels.all() or not judged.labels.any():
        return []
    # Neighbouring characters are mostly alike, so each run of them is one weighted unit.
    is_new = np.diff(judged.labels) | (judged.probabilities[1:] != judged.probabilities[:-1])
    starts = np.flatnonzero(np.concatenate([[True], is_new]))
    runs = judged.labels[starts], judged.probabilities[starts]
    sizes = np.diff(starts, append=len(judged.labels))
    precision, recall, levels = precision_recall_curve(*runs, sample_weight=sizes)
    alarm_rates, _, _ = roc_curve(*runs, sample_weight=sizes, drop_intermediate=False)
    # Each curve has an extra point at which nothing is flagged, and they run in opposite orders.
    points = np.column_stack([levels, precision[:-1], recall[:-1], alarm_rates[1:][::-1]])[::-1]
    if len(points) > MOST_POINTS:
        along = points[:, 2] + points[:, 3]  # recall plus false alarm rate, which only grows
        marks = np.linspace(along[0], along[-1], MOST_POINTS)
        points = points[np.unique(np.searchsorted(along, marks))]
    return [Threshold(*point) for point in points.tolist()]


def calibration(judged: Judged) -> list[Bin]:
    """Group the units into ten bins of equal width by probability, leaving out empty bins.

    A probability below 0 or above 1 counts as 0 or 1.
    """
    from scipy.stats import binned_statistic  # slow to import

    if not len(judged.labels):
        return []
    probabilities = judged.probabilities.clip(0, 1)
    # scikit-learn's calibration curve takes only labels of 0 and 1, and not shares of votes.
    columns = [np.ones(len(probabilities)), probabilities, judged.shares]
    # Whole numbers are exact as edges, so 0.3 falls in the bin that starts at 0.3.
    sums = binned_statistic(probabilities * BINS, columns, "sum", bins=range(BINS + 1)).statistic
    return [
        Bin(int(size), probability / size, share / size)
        for size, probability, share in sums.T.tolist()
        if size
    ]
