"""Accuracy."""

import numpy as np
from numpy.typing import ArrayLike

from shroom_scoring.metrics import Metric

ACCURACY = Metric(
    "accuracy", "Accuracy", "The share of labels that equal the majority vote.", version="1"
)


def accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    hits = np.equal(gold, predicted)
    return int(hits.sum()) / int(hits.size)
