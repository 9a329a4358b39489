"""A score with its interval, as tables show it."""

from dataclasses import dataclass

from shroom_scoring.formatting import (
    DECIMALS,
    format_difference,
    format_interval,
    format_metric,
)
from shroom_scoring.uncertainty.resampling import Interval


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
