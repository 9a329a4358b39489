"""A table, perhaps with a chart of it. Pages and the report show the same exhibits."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from shroom_platform.common.estimates import NO_NUMBER, Estimate
from shroom_platform.common.formatting import (
    format_p,
)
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
    name: str
    """For its files."""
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
        """With each interval beside its value, and each group's name only once."""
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
        """With a column for each number, at full precision."""
        wide = {n for row in self.rows for n, cell in enumerate(row) if isinstance(cell, Estimate)}
        headings = [
            title + suffix
            for n, title in enumerate(self.headings)
            for suffix in (("", " low", " high") if n in wide else ("",))
        ]
        rows = [
            [part for n, cell in enumerate(row) for part in _parts(cell)[: 3 if n in wide else 1]]
            for row in self.rows
        ]
        return Table(headings, rows)


def _parts(cell: Content) -> tuple[Cell, Cell, Cell]:
    if isinstance(cell, Estimate):
        low, high = cell.interval or (None, None)
        return cell.value, low, high
    if isinstance(cell, PValue):
        return cell.value, None, None
    return None if cell == NO_NUMBER else cell, None, None


def or_dash(value: float | None) -> Content:
    return NO_NUMBER if value is None else value
