"""What the columns of an unfamiliar file hold."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import Any

from shroom_scoring.files.cells import is_blank, to_structure
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.criteria import Value, value_key
from shroom_scoring.problems import printable, shorten

MOST_LABEL_VALUES = 12
LONGEST_LABEL = 60
SAMPLES = 3
SAMPLE_WIDTH = 120


def as_text(cell: object) -> str:
    """Return a cell as a page shows it."""
    if isinstance(cell, str):
        return cell
    return json.dumps(cell, ensure_ascii=False, default=str)


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[Any]
    """Its cells that aren't blank, from every table that has it."""
    blanks: int

    @cached_property
    def samples(self) -> list[str]:
        """Its first few different values, shortened."""
        texts = dict.fromkeys(map(as_text, self.cells[:1_000]))
        return [
            printable(shorten(" ".join(text.split()), SAMPLE_WIDTH))
            for text in islice(texts, SAMPLES)
        ]

    @cached_property
    def values(self) -> dict[Value, int]:
        """The count of each value, if they are few and short enough to be labels. Else empty.

        Values that a task can't tell apart, such as `Yes` and `yes`, count as the first of them.
        """
        firsts: dict[object, Value] = {}
        counts: Counter[Value] = Counter()
        for cell in self.cells:
            if not isinstance(cell, Value) or len(str(cell)) > LONGEST_LABEL:
                return {}
            counts[firsts.setdefault(value_key(cell), cell)] += 1
            if len(counts) > MOST_LABEL_VALUES:
                return {}
        return dict(counts.most_common())

    @cached_property
    def mean_length(self) -> float:
        """The mean number of characters in those of its cells that are text."""
        lengths = [len(cell) for cell in self.cells if isinstance(cell, str)]
        return fmean(lengths) if lengths else 0

    @cached_property
    def spans(self) -> list[dict[str, Any]]:
        """All its spans, if each cell is a list of objects with a start and an end. Else empty."""
        found = []
        for cell in map(to_structure, self.cells):
            if not isinstance(cell, list) or not all(map(_is_span, cell)):
                return []
            found += cell
        return found


def _is_span(value: object) -> bool:
    return isinstance(value, dict) and {"start", "end"} <= value.keys()


def columns_of(tables: Sequence[Table]) -> list[Column]:
    """Return the columns of all the tables, in the order first met.

    Broken rows are passed over, and so is a column without a name, which no task could name.
    """
    cells: dict[str, list[Any]] = {}
    for table in tables:
        rows = [row for index, row in enumerate(table.rows) if index not in table.broken_rows]
        for name in filter(plain_name, table.fields):
            cells.setdefault(name, []).extend(row.get(name) for row in rows)
    columns = []
    for name, all_cells in cells.items():
        filled = [cell for cell in all_cells if not is_blank(cell)]
        columns.append(Column(name, filled, len(all_cells) - len(filled)))
    return columns
