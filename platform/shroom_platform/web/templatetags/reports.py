"""Drawing intervals, tables and charts."""

from itertools import groupby
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from shroom_platform.common.exhibits import Content, Exhibit, Placed, PValue
from shroom_platform.common.precision import Estimate
from shroom_platform.reports import svg
from shroom_scoring import numbers
from shroom_scoring.uncertainty.resamples import Interval

register = template.Library()
register.filter("interval", numbers.format_interval)
register.filter("difference", numbers.format_difference)
register.filter("p_value", numbers.format_p)
register.filter("span", numbers.format_range)
register.inclusion_tag("reports/_lines.html", name="lines")(svg.draw)


@register.simple_tag
def estimate(value: float | None, interval: Interval | None, scale: svg.Scale) -> SafeString:
    """Render a value with its interval, in numbers and as a bar."""
    return _estimate(Estimate(value, interval), scale, numbers.DECIMALS)


def _estimate(shown: Estimate, scale: svg.Scale, decimals: int) -> SafeString:
    return format_html(
        '<span class="estimate"><span>{}</span> {}<small>{}</small></span>',
        shown.number(decimals),
        _bar(shown, scale),
        numbers.format_interval(shown.interval, decimals),
    )


def _bar(shown: Estimate, scale: svg.Scale) -> SafeString:
    """Draw an interval as a bar. It repeats the numbers beside it, so screen readers skip it."""
    value, interval = shown.value, shown.interval
    if value is None or not interval:
        return SafeString()
    dot = min(max(value, scale.low), scale.high)
    return format_html(
        '<svg class="bar" viewBox="0 0 {} 12" aria-hidden="true"><title>{}</title>'
        '<path class="track" d="M{} 6H{}"/>{}<path class="span" d="M{} 6H{}"/>'
        '<path class="point" d="M{} 0V12"/></svg>',
        svg.BAR_WIDTH,
        numbers.format_interval(interval),
        scale.start,
        scale.end,
        format_html('<path class="zero" d="M{} 0V12"/>', scale(0)) if shown.is_difference else "",
        *map(scale, (*interval, dot)),
    )


@register.inclusion_tag("reports/_table.html")
def exhibit_table(exhibit: Exhibit) -> dict[str, Any]:
    """Render an exhibit's table. Grouping columns become headings, which suits a phone."""
    first = exhibit.groups
    columns = [[row[n] for row in exhibit.rows] for n in range(first, len(exhibit.headings))]
    numeric = [any(not isinstance(cell, str | None) for cell in column) for column in columns]
    scales = [_scale([cell for cell in column if isinstance(cell, Estimate)]) for column in columns]

    def cells_of(number: int) -> list[tuple[str, bool]]:
        cells = []
        for n, cell in enumerate(exhibit.rows[number][first:]):
            html = _cell(cell, scales[n], exhibit.decimals)
            if (number, first + n) in exhibit.best:
                html = format_html("<strong>{}</strong>", html)
            cells.append((html, numeric[n]))
        return cells

    groups = []
    for names, members in groupby(range(len(exhibit.rows)), key=lambda n: exhibit.rows[n][:first]):
        numbers, title = list(members), " · ".join(map(str, names))
        is_repeated = title == exhibit.rows[numbers[0]][first]
        groups.append(("" if is_repeated else title, list(map(cells_of, numbers))))
    headings = list(zip(exhibit.headings[first:], numeric, strict=True))
    return {"title": exhibit.title, "headings": headings, "groups": groups}


def _scale(estimates: list[Estimate]) -> svg.Scale:
    zero = [(0, 0)] if any(each.is_difference for each in estimates) else []
    return svg.bar_scale([*(each.interval for each in estimates), *zero])


def _cell(cell: Content, scale: svg.Scale, decimals: int) -> str:
    if isinstance(cell, Estimate):
        return _estimate(cell, scale, decimals)
    if isinstance(cell, Placed):
        score = numbers.format_metric(cell.value, decimals)
        return format_html("{}<sup>{}</sup>", score, cell.rank or "")
    if isinstance(cell, str):
        return format_html("<bdi>{}</bdi>", cell)
    if isinstance(cell, PValue | None):
        return str(cell or "")
    return numbers.format_metric(cell, decimals) if isinstance(cell, float) else f"{cell:,}"
