"""One module for each metric."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    """A metric's names, version and direction."""

    name: str
    title: str
    description: str
    version: str
    """It changes whenever the same input would give another value."""
    higher_is_better: bool = True
    missing: str = ""
    """Why it can't be computed, such as that its package is gone. Empty if it can."""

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
