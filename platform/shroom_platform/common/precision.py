"""Rounding the scores that a viewer gets. `access/scores.py` says who gets which precision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from shroom_scoring.uncertainty.paired import Difference, Pair
from shroom_scoring.uncertainty.resampling import Interval, Metrics


class Rounded(float):
    """A number that knows its decimals, so that no page pads it with zeros that it doesn't have."""

    decimals: int


@dataclass(frozen=True)
class Precision:
    decimals: int | None = None
    """The decimals to round to, or None to leave numbers exact."""

    def rounded(self, value: float) -> float:
        if self.decimals is None:
            return value
        number = Rounded(round(value, self.decimals) + 0.0)  # the sum turns -0.0 into 0.0
        number.decimals = self.decimals
        return number

    def number(self, value: float | None) -> float | None:
        return None if value is None else self.rounded(value)

    def interval(self, ends: Sequence[float] | None) -> Interval | None:
        return (self.rounded(ends[0]), self.rounded(ends[1])) if ends else None

    def metrics(self, values: Mapping[str, float | None]) -> Metrics:
        return {name: self.number(value) for name, value in values.items()}

    def difference(self, found: Difference) -> Difference:
        return replace(
            found,
            value=self.number(found.value),
            interval=self.interval(found.interval),
            p_value=self.number(found.p_value),
        )

    def pair(self, pair: Pair) -> Pair:
        difference = self.difference(pair.difference)
        return replace(pair, difference=difference, corrected=self.number(pair.corrected))


EXACT = Precision()
