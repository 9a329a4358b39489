"""Reading a table row by row, with faults that name the row, and checking its texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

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


@dataclass(slots=True)
class RowReader:
    table: Table
    index: int
    findings: Findings
    _reported: tuple[str, ...] = ()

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
        if text not in self._reported:
            self._reported += (text,)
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
