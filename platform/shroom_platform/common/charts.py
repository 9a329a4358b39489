"""What a chart shows. Pages draw it as SVG, and the report as a PDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from shroom_scoring.uncertainty.resamples import Interval

Point = tuple[float, float]

FEW_POINTS = 12
STYLES = 7
"""Series cycle through this many colours, which colour-blind readers can tell apart."""
DASHES: tuple[tuple[int, ...], ...] = ((), (6, 3), (2, 3), (7, 3, 2, 3))
"""Series cycle through these dash patterns too, so that colour is never the only difference."""


@dataclass(frozen=True)
class Axis:
    title: str
    limits: Interval | None = None
    """The lowest and highest values to show, or None for those of the data."""
    integers_only: bool = False


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Lines:
    """A line chart of one or more series."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    in_steps: bool = False
    guide: Series | None = None
    """A reference line, such as the performance of chance."""
    is_scatter: bool = False
    """Whether it has only the points, with no lines between them."""

    def has_dots(self, series: Series) -> bool:
        """Whether to mark the series' points, as a bare line through few would mislead."""
        return self.is_scatter or len(set(series.points)) <= (1 if self.in_steps else FEW_POINTS)


@dataclass(frozen=True)
class Range:
    name: str
    value: float
    interval: Interval
    is_baseline: bool = False


@dataclass(frozen=True)
class Ranges:
    """A chart with a row for each value and its interval."""

    x: Axis
    y: Axis
    rows: Sequence[Range]


@dataclass(frozen=True)
class Verdicts:
    """A square chart that shows, for each pair of systems, which is better."""

    names: Sequence[str]
    better: Sequence[tuple[int, int]]
    """The pairs of positions in `names` whose first system is significantly better."""
    tied: Sequence[tuple[int, int]]
    """The pairs that can't be told apart. A pair in neither list couldn't be tested."""


@dataclass(frozen=True)
class Strip:
    name: str
    teams: Sequence[float]
    baseline: float | None


@dataclass(frozen=True)
class Strips:
    """A chart with a row for each track: its teams' scores, their median and its best baseline."""

    x: Axis
    rows: Sequence[Strip]


Chart = Lines | Ranges | Verdicts | Strips


def share_axis(title: str) -> Axis:
    """Return an axis that runs from 0 to 1."""
    return Axis(title, (0, 1))


def as_steps(points: Sequence[Point]) -> list[Point]:
    """Add corners to a line, so that each height holds until the next point."""
    steps = list(points[:1])
    for (_, height), (x, y) in pairwise(points):
        steps += [(x, height), (x, y)]
    return steps
