"""Rounding the scores that a viewer gets, and showing a score with its interval.

`access/scores.py` says who gets which precision.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from shroom_scoring.numbers import DECIMALS, format_difference, format_interval, format_metric
from shroom_scoring.uncertainty.paired import Difference, Pair
from shroom_scoring.uncertainty.resamples import Interval, Metrics


class Rounded(float):
    """A number that knows its decimals, so that no page pads it with zeros that it doesn't have."""

    decimals: int


@dataclass(frozen=True)
class Precision:
    decimals: int | None = None
    """The decimals to round to, or None to leave numbers exact.

    A number also keeps at most two more significant digits than this, or a huge one would tell
    more of the gold than any decimals.
    """

    def rounded(self, value: float) -> float:
        if self.decimals is None:
            return value
        if abs(value) < 100 or not math.isfinite(value):
            rounded, decimals = round(value, self.decimals), self.decimals
        else:
            digits = f"{value:.{self.decimals + 1}e}"
            rounded, decimals = float(digits), self.decimals + 1 - Decimal(digits).adjusted()
        number = Rounded(rounded + 0.0)  # the sum turns -0.0 into 0.0
        number.decimals = max(decimals, 0)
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


class Dash(str):
    """What a table shows for a number that is missing. A user's text is never one."""


NO_NUMBER = Dash("–")


@dataclass(frozen=True)
class Estimate:
    value: float | None
    interval: Interval | None
    is_difference: bool = False

    def number(self, decimals: int = DECIMALS) -> str:
        """Return the value as text, without its interval."""
        if self.value is None:
            return NO_NUMBER
        if self.is_difference:
            return format_difference(self.value, decimals)
        return format_metric(self.value, decimals)

    def written(self, decimals: int = DECIMALS) -> str:
        """Return the value as text, followed by its interval."""
        return f"{self.number(decimals)} {format_interval(self.interval, decimals)}".strip()

    def __str__(self) -> str:
        return self.written()
