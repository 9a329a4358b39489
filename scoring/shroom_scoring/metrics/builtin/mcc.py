"""Matthews' correlation coefficient."""

import numpy as np

from shroom_scoring.metrics.confusion import Confusion, from_confusion, share
from shroom_scoring.metrics.counts import Values


def mcc(cells: Confusion) -> Values:
    hits, alarms, misses, rejections = cells
    spread = (hits + alarms) * (hits + misses) * (rejections + alarms) * (rejections + misses)
    return share(hits * rejections - alarms * misses, np.sqrt(spread))


METRICS = [
    from_confusion(
        mcc,
        name="mcc",
        kind="binary",
        title="MCC",
        description="Matthews' correlation of the labels. It is 0 if either side is constant.",
    )
]
