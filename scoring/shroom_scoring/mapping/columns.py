"""What the columns of an unfamiliar file hold."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import Any

from shroom_scoring.files.cells import is_blank, to_number, to_structure
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.criteria import Value, value_key
from shroom_scoring.problems import printable, shorten

MOST_LABEL_VALUES = 12
LONGEST_LABEL = 60
MOST_KEYS = 20
"""An object with more keys than this is data, such as votes by name, and holds no columns."""
DEEPEST = 3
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
    """Its cells that aren't blank, from every table that has it. Lists give their entries."""
    blanks: int
    depth: int = 0
    """How many lists deep its `cells` stand in a row."""
    by_table: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Each row's cell, by its table's name. A nested column has none."""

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
    def is_numeric(self) -> bool:
        return bool(self.cells) and all(to_number(cell) is not None for cell in self.cells)

    @property
    def holds_rows(self) -> bool:
        """Whether each row has a list of objects in it, which could be datapoints."""
        return self.depth == 1 and all(isinstance(cell, dict) for cell in self.cells)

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
    """Return the columns of all the tables in the order first met, each before those nested in it.

    Broken rows are passed over, and so is a column without a name, which no task could name.
    """
    found: dict[str, dict[str, list[Any]]] = {}
    for table in tables:
        rows = [row for index, row in enumerate(table.rows) if index not in table.broken_rows]
        for name in filter(plain_name, table.fields):
            found.setdefault(name, {})[table.name] = [row.get(name) for row in rows]
    columns = []
    for name, by_table in found.items():
        whole, *nested = _with_nested(name, [cell for each in by_table.values() for cell in each])
        columns.append(replace(whole, by_table=by_table))
        columns += [each for each in nested if each.name not in found]
    return columns


def _with_nested(name: str, cells: Sequence[Any], depth: int = 0) -> Iterator[Column]:
    filled = [cell for cell in cells if not is_blank(cell)]
    column = Column(name, filled, len(cells) - len(filled), depth)
    if filled and all(isinstance(cell, list) for cell in filled) and not column.spans:
        entries = [entry for cell in filled for entry in cell]
        if entries and depth < DEEPEST:
            whole, *nested = _with_nested(name, entries, depth + 1)
            yield replace(whole, blanks=column.blanks + filled.count([]))
            yield from nested
            return
    yield column
    if name.count(".") < DEEPEST and all(isinstance(cell, dict) for cell in filled):
        keys = dict.fromkeys(key for cell in filled for key in cell if plain_name(str(key)))
        for key in keys if len(keys) <= MOST_KEYS else ():
            yield from _with_nested(f"{name}.{key}", [cell.get(key) for cell in filled], depth)
