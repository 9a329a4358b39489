"""A table, perhaps with a chart of it. Pages, the report and boards' exports are made of these."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from shroom_platform.common.charts import Chart, Ranges
from shroom_platform.common.precision import NO_NUMBER, Dash, Estimate
from shroom_platform.common.tables import Cell, Marked, Table, latex_text, markdown_text
from shroom_scoring.metrics import Metric
from shroom_scoring.numbers import DECIMALS, format_metric, format_p


@dataclass(frozen=True)
class PValue:
    value: float | None

    def __str__(self) -> str:
        return NO_NUMBER if self.value is None else format_p(self.value)


@dataclass(frozen=True)
class Placed:
    """A score, with the rank that it has on its board."""

    value: float | None
    rank: int | None


Content = str | int | float | Estimate | PValue | Placed | None
Position = tuple[int, int]
"""A cell's row and column."""


@dataclass(frozen=True)
class Exhibit:
    """A table with its title and caption, and perhaps a chart of it."""

    name: str
    """The stem of its files' names, by which `?csv=` asks for it too."""
    title: str
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Content]]
    chart: Chart | None = None
    groups: int = 0
    """How many of the first columns only group the rows."""
    fixed: int = 0
    """How many of the first columns are repeated if the table is too wide for a page."""
    best: Collection[Position] = ()
    """The cells to set in bold."""
    decimals: int = DECIMALS

    @property
    def leads_with_table(self) -> bool:
        """Whether the table is for reading, and not only the data behind a chart."""
        return self.chart is None or isinstance(self.chart, Ranges)

    def as_file(self, extension: str) -> bytes:
        """Return the data as `csv`, or the table for reading with its caption as `md` or `tex`."""
        if extension == "csv":
            return self.as_data().as_csv_file()
        if extension == "md":
            return f"{self.as_text().as_markdown()}\n{markdown_text(self.caption)}\n".encode()
        return f"% {latex_text(self.caption)}\n{self.as_text().as_latex()}".encode()

    def as_text(self) -> Table:
        """Return the table for reading: intervals beside values, and each group named once."""
        rows = [
            [self._printed(cell, (number, column)) for column, cell in enumerate(row)]
            for number, row in enumerate(self.rows)
        ]
        for row, (above, own) in zip(rows[1:], pairwise(self.rows), strict=True):
            for column in range(self.groups):
                if own[: column + 1] == above[: column + 1]:
                    row[column] = None
        return Table(self.headings, rows, self.fixed)

    def _printed(self, cell: Content, position: Position) -> Cell:
        is_best = position in self.best
        if isinstance(cell, Placed):
            return Marked(format_metric(cell.value, self.decimals), is_best, cell.rank)
        if isinstance(cell, Estimate):
            return Marked(cell.written(self.decimals), is_best)
        if isinstance(cell, float):
            return Marked(format_metric(cell, self.decimals), is_best)
        if isinstance(cell, int):
            return Marked(f"{cell:,}", is_best)
        return str(cell) if isinstance(cell, PValue) else cell

    def as_data(self) -> Table:
        """Return the table for a CSV file: a column for each number, at full precision."""
        headings: list[str] = []
        rows: list[list[Cell]] = [[] for _ in self.rows]
        for column, title in enumerate(self.headings):
            titles = [title]
            if any(isinstance(cells[column], Estimate) for cells in self.rows):
                titles += [f"{title} low", f"{title} high"]
            elif any(isinstance(cells[column], Placed) for cells in self.rows):
                titles += [f"{title} rank"]
            headings += titles
            for row, cells in zip(rows, self.rows, strict=True):
                row += _numbers_in(cells[column])[: len(titles)]
        return Table(headings, rows)


def _numbers_in(cell: Content) -> tuple[Cell, Cell, Cell]:
    """Return a cell's value, followed by the ends of its interval or by its rank."""
    if isinstance(cell, Estimate):
        low, high = cell.interval or (None, None)
        return cell.value, low, high
    if isinstance(cell, Placed):
        return cell.value, cell.rank, None
    if isinstance(cell, PValue):
        return cell.value, None, None
    value = None if isinstance(cell, Dash) else cell
    return value, None, None


def best_in_columns(
    rows: Sequence[Sequence[Content]], metrics: Mapping[int, Metric]
) -> set[Position]:
    """Return where the best scores are, given the metric of each column of scores."""
    best = set()
    for column, metric in metrics.items():
        values = [_numbers_in(row[column])[0] for row in rows]
        scores = {n: metric.goodness(v) for n, v in enumerate(values) if isinstance(v, float)}
        highest = max(scores.values(), default=None)
        best |= {(number, column) for number, score in scores.items() if score == highest}
    return best


def or_dash(value: float | None) -> Content:
    return NO_NUMBER if value is None or math.isnan(value) else value
