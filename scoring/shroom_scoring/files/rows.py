"""Reading a table row by row, with faults that name the row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shroom_scoring.files.cells import is_blank, storable_text
from shroom_scoring.files.ids import locate
from shroom_scoring.files.table import Table
from shroom_scoring.problems import Findings, Notes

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
