"""The work that reading one file may take, counted while it is read."""

from itertools import chain
from typing import Any

import numpy as np

from shroom_scoring.files.table import Table
from shroom_scoring.limits import MEGABYTE, Limits
from shroom_scoring.problems import Problem, Refused, quote, refusal

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_STEP = np.zeros(256, dtype=np.int8)
_STEP[list(b"[{")] = 1
_STEP[list(b"]}")] = -1
_CHUNK = 1 << 20
_SHORT_CELL = 64
_ADVICE = "Leave out the files, rows and fields that aren't needed."


class OverBudget(Refused):
    """The file as a whole is past a limit, so no more of it is read."""


class Budget:
    """What is left of the limits on bytes, rows and values, which an archive's files share."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.bytes_left = limits.unpacked_mb * MEGABYTE
        self.rows_left = limits.rows
        self.values_left = limits.values
        self.is_spent = False

    def spend_bytes(self, count: int) -> None:
        self.bytes_left -= count
        if self.bytes_left < 0:
            text = f"Unpacks to more than the limit of {self.limits.unpacked_mb} MB."
            raise self._overspent("too-large", text)

    def check_rows(self, count: int) -> None:
        """Refuse before rows are built that there is no room for."""
        if count > self.rows_left:
            raise self._too_many("rows", self.limits.rows, "empty and broken ones included")

    def spend_rows(self, count: int) -> None:
        self.check_rows(count)
        self.rows_left -= count

    def spend_values(self, count: int) -> None:
        self.values_left -= count
        if self.values_left < 0:
            raise self._too_many("values", self.limits.values, "counting cells and list entries")

    def check_lines(self, text: str | bytes) -> None:
        """Refuse a text with more lines than it may have values, before any line is looked at."""
        ends: Any = "\n\r" if isinstance(text, str) else b"\n\r"
        if max(map(text.count, ends)) > self.limits.values:
            raise self._too_many("lines", self.limits.values, "empty ones included")

    def spend_json(self, data: bytes) -> None:
        """Count the values of JSON and check its depth, before a parser spends memory on them."""
        depth, in_string, escape = 0, False, b""
        for start in range(0, len(data), _CHUNK):
            chunk = escape + data[start : start + _CHUNK]
            chunk = chunk.replace(b"\\\\", b"").replace(b'\\"', b"")  # drop what is escaped
            escape = b"\\" if chunk.endswith(b"\\") else b""
            # Two quotes in a row hide no bracket or comma, so most strings are dropped at once.
            chunk = chunk.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
            marks = np.frombuffer(chunk, dtype=np.uint8)
            if marks.size:
                quoted = np.logical_xor.accumulate(marks == ord('"')) ^ in_string
                outside = marks[~quoted]
                steps = _STEP[outside]
                self.limits.check_nesting(depth + int(np.cumsum(steps).max(initial=0)))
                self.spend_values(int(np.count_nonzero((outside == ord(",")) | (steps > 0))))
                depth, in_string = depth + int(steps.sum()), bool(quoted[-1])

    def spend_table(self, table: Table) -> None:
        """Check a table's columns and cells, and count the values that its format left uncounted.

        Those are the entries of lists written as text, and the fields that a row lacks, since
        readers look for each field in every row.
        """
        self.limits.check_rows(len(table.rows))
        self.limits.check_columns(len(table.fields))
        self.spend_values(len(table.rows) * len(table.fields) - sum(map(len, table.rows)))
        shortest = min(_SHORT_CELL, self.limits.cell_characters)
        longest = self.limits.cell_characters
        cells = chain.from_iterable(map(dict.values, table.rows))
        for cell in [cell for cell in cells if type(cell) is str and len(cell) > shortest]:
            if not cell[0].isalpha() or len(cell) > longest:
                self._spend_cell(cell, table)

    def _spend_cell(self, cell: str, table: Table) -> None:
        if len(cell) > self.limits.cell_characters:
            index = next(index for index, row in enumerate(table.rows) if cell in row.values())
            text = (
                f"A cell in {table.place(index)} is longer than the limit of "
                f"{self.limits.cell_characters:,} characters: {quote(cell[:50])}."
            )
            raise refusal("too-long", text)
        start = cell.lstrip()[:1]
        if start in ("[", "{"):
            brackets = cell.count("[") + cell.count("{")
            if brackets > self.limits.nesting:
                self.spend_json(cell.encode(errors="ignore"))
                return
        if start in ("[", "{", "(") or start.isdigit():
            self.spend_values(max(cell.count(","), cell.count(" ")))

    def _too_many(self, things: str, limit: int, counting: str) -> OverBudget:
        text = f"More than the limit of {limit:,} {things} in all, {counting}. {_ADVICE}"
        return self._overspent(f"too-many-{things}", text)

    def _overspent(self, code: str, text: str) -> OverBudget:
        self.is_spent = True
        return OverBudget(Problem(code=code, text=text))
