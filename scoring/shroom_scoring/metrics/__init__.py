"""What a metric is. Each family's file lists its own in `METRICS`, and `registry` finds them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.metrics.counts import Counts, Values

PROBABILITIES, VOTES, CLASSES = "probabilities", "votes", "classes"


class Undefined(Exception):
    """A metric has no value on this data. The message ends the sentence "It is undefined, as"."""


@dataclass(frozen=True)
class Metric:
    """A way to score predictions against the gold.

    Its functions take the gold and the predictions, each with one entry for each datapoint. What an
    entry is depends on the kind of task: see docs/reference/plugins.md.
    """

    name: str
    title: str = ""
    description: str = ""
    version: str = "1"
    """It changes whenever the same input would give another value."""
    _: KW_ONLY
    higher_is_better: bool = True
    kind: str = ""
    """The kind of task that it scores, or "" for any."""
    needs: tuple[str, ...] = ()
    """What the task must have: any of "probabilities", "votes" and "classes"."""
    compute: Callable[[Any, Any], float] | None = field(default=None, compare=False)
    """Return the score, or raise `Undefined`. A metric that is only a stored record has none."""
    resample: Callable[[Any, Any, Counts], Values | Mapping[str, Values]] | None = field(
        default=None, compare=False
    )
    """Return the score in each resample. Without this, `compute` is called once for each.

    A function that serves several metrics returns their values by name, and is called only once.
    """
    hits: Callable[[Any, Any], NDArray[np.bool_]] | None = field(default=None, compare=False)
    """Return which datapoints are right, if the score is their share. It gets an exact test."""
    of_datapoint: Callable[[Any, Any], float] | None = field(default=None, compare=False)
    """Return one datapoint's score, if the metric is their mean. Resamples then reuse those."""
    missing: str = ""
    """Why it can't be computed here, such as that its package is gone. Usually empty."""
    is_own: bool = False
    """Whether a task brings its code. Such a metric covers all criteria, and is computed apart."""

    def value_in(self, values: Mapping[str, float | None]) -> float | None:
        """Return its value in a stored score, or None if the score lacks it or it is missing."""
        return None if self.missing else values.get(self.name)

    def goodness(self, value: float | None) -> float:
        """Return a number that is greater for a better value. An undefined value is the worst."""
        if value is None:
            return -math.inf
        return value if self.higher_is_better else -value


def ordered_values(
    metrics: Sequence[Metric], values: Mapping[str, float | None]
) -> dict[str, float | None]:
    """Return a stored score's value of each of the metrics in turn, and then its further values."""
    first = {metric.name: metric.value_in(values) for metric in metrics}
    return first | {name: values[name] for name in sorted(values) if name not in first}
