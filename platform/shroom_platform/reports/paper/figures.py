"""Charts as figures for print, with fonts for names in any script.

This imports matplotlib, so it is loaded only to write a report.
"""

import io
import warnings
from collections.abc import Sequence
from functools import cache

import matplotlib
import numpy as np
from matplotlib import font_manager, patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Text
from noto_cjk_sans_jp_regular import FONT_PATH

from shroom_platform.common.charts import DASHES, Chart, Lines, Ranges, Strips, Verdicts
from shroom_platform.reports.svg import ticks
from shroom_scoring.problems import printable, shorten

_USUAL = ("STIXGeneral", "DejaVu Sans")
"""The first matches a paper's Times, and is embedded in a third of the time that DejaVu takes."""
_CJK = "Noto Sans CJK JP"
"""It comes with a package, and has Chinese and Korean characters as well as Japanese."""
_IF_INSTALLED = ("Noto Sans Devanagari", "Noto Sans Thai")


@cache
def families() -> tuple[str, ...]:
    """Return the names of the fonts to draw with, in the order in which to try them."""
    font_manager.fontManager.addfont(str(FONT_PATH))
    installed = set(font_manager.get_font_names())
    return *_USUAL, _CJK, *(name for name in _IF_INSTALLED if name in installed)


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(family)).get_charmap())


def _is_in(names: tuple[str, ...], char: str) -> bool:
    return any(ord(char) in _characters(name) for name in names)


def drawable(text: str) -> str:
    """Replace the characters that no font has by stand-ins such as `[U+1F9A4]`, not by boxes."""
    return "".join(char if _is_in(families(), char) else f"[U+{ord(char):04X}]" for char in text)


def outline_other_scripts(figure: Figure) -> None:
    """Draw texts that need more than the usual fonts as shapes.

    Matplotlib would embed the CJK font under the wrong type, which PDF checkers reject.
    """
    for text in figure.findobj(Text):
        if not all(char.isspace() or _is_in(_USUAL, char) for char in text.get_text()):
            text.set_path_effects([patheffects.Normal()])


_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette for colour-blind readers, without its yellow."""
_MARKERS = "os^Dv"
_GREY, _PALE = "#666666", "#dddddd"
_LONGEST_NAME = 32
_MARGIN = 0.05  # inches


def render(chart: Chart) -> tuple[bytes, bytes]:
    """Return the chart as PDF and as SVG."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rc("text", parse_math=False)  # names are users' text
        matplotlib.rc("font", size=9, family=list(families()))
        matplotlib.rc("pdf", fonttype=42)  # publishers refuse Type 3 fonts
        matplotlib.rc("axes", axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color=_PALE, linewidth=0.5)
        matplotlib.rc("legend", frameon=False)
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        figure = Figure()
        draw(figure, chart)
        outline_other_scripts(figure)
        pdf, svg = io.BytesIO(), io.BytesIO()
        # Asking each format for a tight box would lay the figure out twice more.
        box = figure.get_tightbbox().padded(_MARGIN)
        figure.savefig(pdf, format="pdf", bbox_inches=box)
        figure.savefig(svg, format="svg", bbox_inches=box)
    return pdf.getvalue(), svg.getvalue()


def draw(figure: Figure, chart: Chart) -> None:
    axes = figure.add_axes((0, 0, 1, 1))
    if isinstance(chart, Lines):
        figure.set_size_inches(2.8, 2.1)
        _lines(axes, chart)
    elif isinstance(chart, Ranges):
        figure.set_size_inches(3.2, max(0.17 * len(chart.rows), 0.7))
        _ranges(axes, chart)
    elif isinstance(chart, Strips):
        figure.set_size_inches(2.25, max(0.17 * len(chart.rows), 0.7))
        _strips(axes, chart)
    else:
        side = max(0.16 * len(chart.names), 1.4)
        figure.set_size_inches(side, side)
        _verdicts(axes, chart)


def _label(name: str) -> str:
    """Shorten a system's name, but keep a closing remark in brackets, such as "(proxy)"."""
    own, bracket, remark = drawable(printable(name)).rpartition(" (")
    return shorten(own, _LONGEST_NAME) + bracket + shorten(remark, _LONGEST_NAME)


def _legend(axes: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Add a legend. A space precedes each name, as matplotlib hides those that start with `_`."""
    labels = [f" {_label(name)}" for name in names]
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.02, 1))


def _lines(axes: Axes, chart: Lines) -> None:
    drawn = {number: series for number, series in enumerate(chart.series) if series.points}
    handles = []
    for number, series in drawn.items():
        dashes = DASHES[number % len(DASHES)]
        handles += axes.plot(
            *np.transpose(series.points),
            color=_COLOURS[number % len(_COLOURS)],
            linestyle="" if chart.is_scatter else (0, dashes) if dashes else "-",
            linewidth=1.2,
            marker=_MARKERS[number % len(_MARKERS)] if chart.has_dots(series) else "",
            markersize=3,
            drawstyle="steps-post" if chart.in_steps else "default",
            clip_on=False,
        )
    points = np.array([point for series in chart.series for point in series.points])
    x, y = ticks(chart.x, points[:, 0].tolist()), ticks(chart.y, points[:, 1].tolist())
    axes.set(xlabel=chart.x.title, xticks=x, xlim=(x[0], x[-1]))
    axes.set(ylabel=chart.y.title, yticks=y, ylim=(y[0], y[-1]))
    axes.grid()
    _legend(axes, handles, [series.name for series in drawn.values()])


def _ranges(axes: Axes, chart: Ranges) -> None:
    handles = {}
    for place, row in enumerate(chart.rows):
        if row.is_baseline:
            name, colour, marker = "Baseline", _COLOURS[1], "s"
        else:
            name, colour, marker = "Team", _COLOURS[0], "o"
        axes.plot(row.interval, (place, place), color=colour, linewidth=1.2)
        [handles[name]] = axes.plot(row.value, place, marker, color=colour, markersize=3.5)
    axes.set_yticks(range(len(chart.rows)), [_label(row.name) for row in chart.rows])
    axes.set(xlabel=chart.x.title, ylabel=chart.y.title, ylim=(len(chart.rows) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    _legend(axes, list(handles.values()), list(handles))


def _strips(axes: Axes, chart: Strips) -> None:
    rows = list(enumerate(chart.rows))
    teams = [(score, place) for place, row in rows for score in row.teams]
    medians = [(float(np.median(row.teams)), place) for place, row in rows if row.teams]
    baselines = [(row.baseline, place) for place, row in rows if row.baseline is not None]
    for name, points, marker, colour, size in (
        ("Team", teams, "o", _COLOURS[0] + "80", 3.5),
        ("Median", medians, "|", "black", 8),
        ("Best baseline", baselines, "x", _COLOURS[1], 4),
    ):
        if points:
            axes.plot(*np.transpose(points), marker, color=colour, markersize=size, label=name)
    axes.set_yticks(range(len(rows)), [_label(row.name) for row in chart.rows])
    axes.set(xlabel=chart.x.title, ylim=(len(rows) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, columnspacing=1, handletextpad=0)


def _verdicts(axes: Axes, chart: Verdicts) -> None:
    size = len(chart.names)
    meanings = {"A is better": "#004f7c", "Can't be told apart": _PALE, "B is better": _COLOURS[4]}
    cells = np.full((size, size), np.nan)
    for first, second in chart.tied:
        cells[first, second] = cells[second, first] = 1
    for better, worse in chart.better:
        cells[better, worse], cells[worse, better] = 0, 2
    colours = ListedColormap(list(meanings.values()))
    axes.pcolormesh(cells, cmap=colours, vmin=0, vmax=2, edgecolors="white", linewidth=0.5)
    # Plain texts take half the time of ticks, and a report has dozens of these figures.
    for place, label in enumerate(map(_label, chart.names)):
        axes.text(-0.2, place + 0.5, label, ha="right", va="center")
        axes.text(place + 0.5, size + 0.2, label, ha="center", va="top", rotation=90)
    axes.set(xticks=[], yticks=[], ylim=(size, 0))
    axes.set_title("System A in rows, B in columns", fontsize="medium")
    axes.spines[:].set_visible(False)
    _legend(axes, [Patch(color=colour) for colour in meanings.values()], list(meanings))
