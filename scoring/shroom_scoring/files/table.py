"""The table that every file format is read into."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

from shroom_scoring.limits import Limits
from shroom_scoring.problems import Problem

Row = dict[str, Any]

INDEX = ""
"""The field that holds an unnamed index, as pandas and R write it."""
VALUE = "(value)"
"""The field of a row that was only a value under its id, as in `{"7": 0.9}`."""

_DEFAULT_LIMITS = Limits()
_PUNCTUATION = re.compile(r"[\W_]+")


def plain_name(name: str) -> str:
    """Drop a name's case, spacing and punctuation: `P (Hallucination)` gives `phallucination`."""
    composed = name if name.isascii() else unicodedata.normalize("NFKC", name)
    return _PUNCTUATION.sub("", composed.casefold())


@dataclass(frozen=True)
class Table:
    name: str
    """The file's name, after those of the archives around it: `run.zip/test.json`."""
    rows: list[Row]
    lines: Sequence[int] | None = None
    """Each row's line in a text file or sheet."""
    faults: tuple[Problem, ...] = ()
    """The faults of lines that couldn't be read. The other lines are still checked."""

    unit: str = "line"
    broken_rows: frozenset[int] = frozenset()
    """The indices of the rows that were kept although `faults` reports them."""
    limits: Limits = _DEFAULT_LIMITS
    """The limits that it was read under, for readers of its cells."""

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The fields of all rows, in the order first met."""
        seen: Row = {}
        for row in self.rows:
            seen.update(row)
        return tuple(seen)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.fields:
            spellings.setdefault(plain_name(name), []).append(name)
        return spellings

    @cached_property
    def _spellings_cache(self) -> dict[str, list[str]]:
        return {}

    def find(self, *names: str) -> str | None:
        """Return the first of `names` that the table has, as the table spells it."""
        for name in names:
            if spellings := self.spellings(name):
                return spellings[0]
        return None

    def spellings(self, name: str) -> list[str]:
        """Return the fields that equal `name` but for case and punctuation, an exact one first."""
        if name not in self._spellings_cache:
            found = self._spellings.get(plain_name(name), ())
            self._spellings_cache[name] = sorted(found, key=lambda spelling: spelling != name)
        return self._spellings_cache[name]

    def column(self, *names: str) -> list[Any]:
        """Return each row's value under any spelling of any of `names`, or None if absent."""
        fields = [found for name in names for found in self.spellings(name)]
        if len(fields) == 1:
            return self.cells(fields[0])
        values: list[Any] = [None] * len(self.rows)
        for field in reversed(fields):
            values = list(map(dict.get, self.rows, repeat(field), values))
        return values

    def cells(self, field: str, default: Any = None) -> list[Any]:
        """Return each row's value in a field that is spelled as the table has it."""
        return list(map(dict.get, self.rows, repeat(field), repeat(default)))

    def place(self, index: int) -> str:
        """Name the row at `index` for a message, such as `line 7`."""
        return f"row {index + 1}" if self.lines is None else f"{self.unit} {self.lines[index]}"

    def part(self, indices: Sequence[int]) -> "Table":
        """Return a table of some rows, which messages still name by their original places."""
        lines = [self.lines[index] if self.lines else index + 1 for index in indices]
        rows = [self.rows[index] for index in indices]
        return Table(
            self.name, rows, lines, unit=self.unit if self.lines else "row", limits=self.limits
        )
