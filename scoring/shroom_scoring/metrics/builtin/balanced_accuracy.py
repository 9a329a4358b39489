"""Balanced accuracy."""

import numpy as np

from shroom_scoring.metrics.confusion import Confusion, from_confusion, recall
from shroom_scoring.metrics.counts import Values


def balanced_accuracy(cells: Confusion) -> Values:
    # As in scikit-learn, an answer that the gold never gives is left out of the mean.
    sides = (cells, cells.flipped)
    answers = np.count_nonzero([side.hits + side.misses for side in sides], axis=0)
    means: Values = (recall(cells) + recall(cells.flipped)) / answers
    return means


METRICS = [
    from_confusion(
        balanced_accuracy,
        name="balanced_accuracy",
        kind="binary",
        title="Balanced accuracy",
        description="The mean of the recall for yes and the recall for no.",
    )
]
