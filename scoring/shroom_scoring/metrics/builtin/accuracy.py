"""Accuracy."""

import numpy as np
from numpy.typing import ArrayLike

from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.counts import Counts, Values


def accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    hits = np.equal(gold, predicted)
    return int(hits.sum()) / int(hits.size)


def resampled_accuracy(gold: ArrayLike, predicted: ArrayLike, counts: Counts) -> Values:
    hits: Values = counts[np.equal(gold, predicted)].sum(axis=0, dtype=np.int32) / len(counts)
    return hits


METRICS = [
    Metric(
        name="accuracy",
        kind="binary",
        title="Accuracy",
        description="The share of labels that equal the gold.",
        compute=accuracy,
        resample=resampled_accuracy,
        hits=np.equal,
    )
]
