"""Reading a table's columns, and single rows where a fault has to name them."""

import marshal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat, zip_longest
from typing import Any, TypeVar

from shroom_scoring.files.cells import is_blank, storable_text
from shroom_scoring.files.ids import as_typed
from shroom_scoring.files.table import Table
from shroom_scoring.problems import Findings, Notes, quote, shorten


def locate(table: Table, index: int, *details: str) -> str:
    """Name a row for a message: `row 3 (id 7, "maybe")`."""
    field = table.find("id")
    [identifier] = as_typed([table.rows[index].get(field) if field else None])
    notes = details if identifier is None else (f"id {shorten(str(identifier))}", *details)
    return f"{table.place(index)} ({', '.join(notes)})" if notes else table.place(index)


_ABSENT = object()
_MOST_REMEMBERED = 10_000
T = TypeVar("T")


@dataclass(slots=True)
class RowReader:
    table: Table
    index: int
    findings: Findings
    reported: tuple[str, ...] = ()
    """The problems that were found in it."""

    def get(self, *names: str, default: Any = None) -> Any:
        """Return the row's value under any spelling of any of `names`."""
        row = self.table.rows[self.index]
        for name in names:
            for spelling in self.table.spellings(name):
                if spelling in row:
                    return row[spelling]
        return default

    def fault(self, code: str, text: str, *details: str) -> None:
        self._note(self.findings.fault, code, text, details)

    def warn(self, code: str, text: str, *details: str) -> None:
        self._note(self.findings.warn, code, text, details)

    def _note(self, notes: Notes, code: str, text: str, details: tuple[str, ...]) -> None:
        """Record a problem once, however often the row has it, since messages count rows."""
        if text not in self.reported:
            self.reported += (text,)
            notes(code, text, locate(self.table, self.index, *details))

    def text(self, field: str, *, required: bool = False) -> str:
        """Return a field as text that can be stored, or "" if it is absent or faulty."""
        value = self.get(field, default=_ABSENT)
        if value is _ABSENT and required:
            self.fault("no-text", f'Rows without "{field}"')
        elif isinstance(value, list | dict):
            self.fault("bad-text", f'Rows whose "{field}" is not text')
        elif value is _ABSENT or (not isinstance(value, str) and is_blank(value)):
            if self.table.find(field):
                self.warn("empty-text", f'Rows whose "{field}" is null or NaN, loaded as empty')
        else:
            clean = storable_text(str(value))
            if clean != str(value):
                text = f'Rows whose "{field}" has invalid characters, replaced by U+FFFD'
                self.warn("invalid-characters", text)
            return clean
        return ""


def rows_of(table: Table, findings: Findings) -> Iterator[RowReader]:
    return (RowReader(table, index, findings) for index in range(len(table.rows)))


def read_texts(
    table: Table, field: str, findings: Findings, *, required: bool = False
) -> Iterator[str]:
    """Yield each row's `RowReader.text`, which a cell of printable text is as it stands."""
    for index, cell in enumerate(table.column(field)):
        if type(cell) is str and cell.isprintable():
            yield cell
        else:
            yield RowReader(table, index, findings).text(field, required=required)


def read_alike(
    table: Table, columns: Sequence[str], read: Callable[[RowReader], T], findings: Findings
) -> Iterator[T]:
    """Yield what `read` makes of each row, given that it looks at no other columns than these.

    Labels and names have few patterns, so rows with the same cells share one result, which must
    not be changed. A row that has a problem is always read, so that the message can name it.
    """
    fields = [field for name in dict.fromkeys(columns) for field in table.spellings(name)]
    cells = [table.cells(field, default=...) for field in fields] or [[...] * len(table.rows)]
    # As bytes, lists can be keys, and 1, 1.0 and True differ. Version 2 writes equal cells alike.
    patterns = map(marshal.dumps, zip(*cells, strict=True), repeat(2))
    known: dict[bytes, T] = {}
    for index, pattern in enumerate(patterns):
        if pattern in known:
            yield known[pattern]
            continue
        result = read(row := RowReader(table, index, findings))
        if not row.reported and len(known) < _MOST_REMEMBERED:
            known[pattern] = result
        yield result


def warn_if_text_differs(row: RowReader, field: str, wanted: object, *, exactly: bool) -> None:
    """Warn if a row has another text in a field than its datapoint has. An empty one is no text.

    Spacing counts only with `exactly`, which is for a text that offsets point into.
    """
    cell = row.get(field)
    if cell == wanted or is_blank(cell) or not isinstance(cell, str):
        return
    given, right = storable_text(cell), str(wanted or "")
    if not exactly:
        given, right = " ".join(given.split()), " ".join(right.split())
    if given != right:
        heading = f"Rows whose {quote(field)} differs from the split's"
        if exactly:
            heading += ", so check their offsets"
        pairs = enumerate(zip_longest(given, right))
        start = next(place for place, (ours, theirs) in pairs if ours != theirs)
        row.warn("other-text", heading, f"from character {start}: {quote(given[start:])}")
