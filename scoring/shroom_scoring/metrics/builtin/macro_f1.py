"""Macro-averaged F1."""

import numpy as np

from shroom_scoring.metrics.confusion import Confusion, f1, from_confusion
from shroom_scoring.metrics.counts import Values


def macro_f1(cells: Confusion) -> Values:
    # As in scikit-learn, an answer that neither side ever gives is left out of the mean.
    is_perfect = cells.false_alarms + cells.misses == 0
    return np.where(is_perfect, 1.0, (f1(cells) + f1(cells.flipped)) / 2)


METRICS = [
    from_confusion(
        macro_f1,
        name="macro_f1",
        kind="binary",
        title="Macro-F1",
        description="The mean of the F1 for yes and the F1 for no.",
    )
]
