"""A table, perhaps with a chart of it. Pages and the report show the same exhibits."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from shroom_platform.common.estimates import NO_NUMBER, Estimate
from shroom_platform.common.formatting import format_p
from shroom_platform.common.tables import Cell, Table
from shroom_platform.studies.charts import Chart, Ranges


@dataclass(frozen=True)
class PValue:
    value: float | None

    def __str__(self) -> str:
        return NO_NUMBER if self.value is None else format_p(self.value)


Content = Cell | Estimate | PValue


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

    @property
    def leads_with_table(self) -> bool:
        """Whether the table is for reading, and not only the data behind a chart."""
        return self.chart is None or isinstance(self.chart, Ranges)

    def as_text(self) -> Table:
        """Return the table for reading: intervals beside values, and each group named once."""
        rows: list[list[Cell]] = [
            [str(cell) if isinstance(cell, Estimate | PValue) else cell for cell in row]
            for row in self.rows
        ]
        for row, (above, own) in zip(rows[1:], pairwise(self.rows), strict=True):
            for column in range(self.groups):
                if own[: column + 1] == above[: column + 1]:
                    row[column] = None
        return Table(self.headings, rows)

    def as_data(self) -> Table:
        """Return the table for a CSV file: a column for each number, at full precision."""
        with_intervals = {
            column
            for row in self.rows
            for column, cell in enumerate(row)
            if isinstance(cell, Estimate)
        }
        headings: list[str] = []
        rows: list[list[Cell]] = [[] for _ in self.rows]
        for column, title in enumerate(self.headings):
            titles = [title]
            if column in with_intervals:
                titles += [f"{title} low", f"{title} high"]
            headings += titles
            for row, cells in zip(rows, self.rows, strict=True):
                row += _value_and_ends(cells[column])[: len(titles)]
        return Table(headings, rows)


def _value_and_ends(cell: Content) -> tuple[Cell, Cell, Cell]:
    if isinstance(cell, Estimate):
        low, high = cell.interval or (None, None)
        return cell.value, low, high
    if isinstance(cell, PValue):
        return cell.value, None, None
    value = None if cell == NO_NUMBER else cell
    return value, None, None


def or_dash(value: float | None) -> Content:
    return NO_NUMBER if value is None else value
