"""The confusion matrix, and curves of a system's probabilities."""

from dataclasses import dataclass

import numpy as np

from shroom_scoring.kinds.judging import Judged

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
    """What comes of flagging every unit whose probability is at least `probability`."""

    probability: float
    precision: float
    recall: float
    false_alarm_rate: float


@dataclass(frozen=True)
class Bin:
    size: int
    probability: float
    share: float
    """Both are means over the bin's units."""


def confusion(judged: Judged) -> Confusion:
    passed, false_alarms, missed, found = np.bincount(2 * judged.labels + judged.flags, minlength=4)
    return Confusion(int(found), int(missed), int(false_alarms), int(passed))


def thresholds(judged: Judged) -> list[Threshold]:
    """The points of the precision-recall and ROC curves. There are none unless both labels occur.

    Of a long curve, points are kept at even steps along it.
    """
    if judged.labels.all() or not judged.labels.any():
        return []
    levels, level = np.unique(-judged.probabilities, return_inverse=True)
    found = np.bincount(level, judged.labels).cumsum()
    alarms = np.bincount(level, ~judged.labels).cumsum()
    points = np.c_[0 - levels, found / (found + alarms), found / found[-1], alarms / alarms[-1]]
    if len(points) > MOST_POINTS:
        along = points[:, 2] + points[:, 3]
        marks = np.linspace(along[0], along[-1], MOST_POINTS)
        points = points[np.unique(np.searchsorted(along, marks))]
    return [Threshold(*point) for point in points.tolist()]


def calibration(judged: Judged) -> list[Bin]:
    """Ten bins of equal width, less the empty ones. A number outside 0 to 1 counts as that end."""
    probabilities = judged.probabilities.clip(0, 1)
    bins = np.minimum((probabilities * BINS).astype(int), BINS - 1)
    members = (bins == number for number in np.unique(bins))
    return [
        Bin(int(own.sum()), float(probabilities[own].mean()), float(judged.shares[own].mean()))
        for own in members
    ]
