"""What a chart shows. `drawing` puts it on a page, and `report.figures` in a PDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from shroom_scoring.uncertainty.resampling import Interval

Point = tuple[float, float]

FEW_POINTS = 12
STYLES = 7
"""Series cycle through this many colours, which colour-blind readers can tell apart."""
DASHES: tuple[tuple[int, ...], ...] = ((), (6, 3), (2, 3), (7, 3, 2, 3))
"""They cycle through these too, so that colour is never all that tells two apart."""


@dataclass(frozen=True)
class Axis:
    title: str
    limits: Interval | None = None
    """By default, those of the data."""
    is_whole: bool = False


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Lines:
    x: Axis
    y: Axis
    series: Sequence[Series]
    in_steps: bool = False
    guide: Series | None = None
    """What to hold the series against, such as chance."""

    def has_dots(self, series: Series) -> bool:
        """A line through few points would pass for more than was measured."""
        return len(set(series.points)) <= (1 if self.in_steps else FEW_POINTS)


@dataclass(frozen=True)
class Range:
    name: str
    value: float
    interval: Interval
    is_baseline: bool = False


@dataclass(frozen=True)
class Ranges:
    """A row for each value, with its interval."""

    x: Axis
    y: Axis
    rows: Sequence[Range]


@dataclass(frozen=True)
class Verdicts:
    """A square of all pairs of systems."""

    names: Sequence[str]
    better: Sequence[tuple[int, int]]
    """The pairs whose first system is really better."""
    level: Sequence[tuple[int, int]]
    """Those that can't be told apart. A pair in neither list couldn't be tested."""


Chart = Lines | Ranges | Verdicts


def share_axis(title: str) -> Axis:
    return Axis(title, (0, 1))


def as_steps(points: Sequence[Point]) -> list[Point]:
    """Each height holds until the next point."""
    corners = [(x, y) for (_, y), (x, _) in pairwise(points)]
    return [*points[:1], *(p for pair in zip(corners, points[1:], strict=True) for p in pair)]
