"""Check and shade predicted probabilities, for all kinds."""

from collections.abc import Iterable

from shroom_scoring.files.rows import RowReader
from shroom_scoring.problems import quote

ROUNDING = 1e-6
SHADES = 8


def warn_if_out_of_range(row: RowReader, numbers: Iterable[float]) -> None:
    """Warn of probabilities outside 0 to 1. They aren't clipped, as that would create ties."""
    for number in numbers:
        if not -ROUNDING <= number <= 1 + ROUNDING:
            row.warn(
                "out-of-range", "Probabilities outside 0 to 1, scored as they are", quote(number)
            )
            return


def shade(probability: float) -> int:
    """Return how dark to show a probability, from 0 to `SHADES`."""
    return round(min(max(probability, 0), 1) * SHADES)
