"""The geometry of the charts on pages. They are inline SVG, so they follow light and dark."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from shroom_platform.common.charts import DASHES, STYLES, Axis, Lines, Point, as_steps
from shroom_scoring.uncertainty.resamples import Interval

WIDTH, HEIGHT = 360, 290
LEFT, RIGHT, TOP, BOTTOM = 56, 344, 10, 242
BAR_WIDTH, BAR_MARGIN = 96, 4
_TICKS = 5


@dataclass(frozen=True)
class Scale:
    """Maps values between `low` and `high` to coordinates between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 1)


def bar_scale(intervals: Iterable[Sequence[float] | None]) -> Scale:
    """Return one scale for a column of interval bars, so that they can be compared by eye."""
    ends = [end for interval in intervals for end in interval or ()] or [0]
    return Scale(min(ends), max(ends), BAR_MARGIN, BAR_WIDTH - BAR_MARGIN)


def ticks(axis: Axis, values: Sequence[float]) -> list[float]:
    """Return evenly spaced round numbers that span the axis."""
    low, high = axis.limits or _padded(min(values, default=0), max(values, default=1))
    power = 10 ** math.floor(math.log10((high - low) / _TICKS))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * _TICKS >= (high - low) * 0.999)
    step = max(step, 1) if axis.integers_only else step
    places = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return [round(place * step, 10) for place in places]


def _padded(low: float, high: float) -> Interval:
    return (low, high) if high - low > 1e-6 else (low - 0.05, high + 0.05)


def _labelled(marks: Sequence[float], scale: Scale) -> list[tuple[float, str]]:
    """Return each tick's coordinate and label, with as many decimals as the step needs."""
    decimals = max(0, -math.floor(math.log10(marks[1] - marks[0]) + 1e-6))
    return [(scale(mark), f"{mark:,.{decimals}f}") for mark in marks]


def draw(chart: Lines) -> dict[str, Any]:
    """Lay out a line chart, and return the context of `reports/_lines.html`."""
    points = [point for series in chart.series for point in series.points]
    x_ticks = ticks(chart.x, [point[0] for point in points])
    y_ticks = ticks(chart.y, [point[1] for point in points])
    x, y = Scale(x_ticks[0], x_ticks[-1], LEFT, RIGHT), Scale(y_ticks[0], y_ticks[-1], BOTTOM, TOP)

    def path(points: Sequence[Point]) -> str:
        return " ".join(f"{x(a)},{y(b)}" for a, b in points)

    return {
        "chart": chart,
        "box": {
            "width": WIDTH,
            "height": HEIGHT,
            "left": LEFT,
            "right": RIGHT,
            "top": TOP,
            "bottom": BOTTOM,
            "centre": (LEFT + RIGHT) // 2,
            "middle": (TOP + BOTTOM) // 2,
        },
        "x_ticks": _labelled(x_ticks, x),
        "y_ticks": _labelled(y_ticks, y),
        "guide": path(chart.guide.points) if chart.guide else "",
        "series": [
            {
                "name": each.name,
                "colour": number % STYLES,
                "dashes": " ".join(map(str, DASHES[number % len(DASHES)])) or "none",
                "path": path(as_steps(each.points) if chart.in_steps else each.points),
                "dots": [(x(a), y(b)) for a, b in each.points] if chart.has_dots(each) else [],
            }
            for number, each in enumerate(chart.series)
            if each.points
        ],
    }
