"""The columns of a task's files, and the names under which their values are stored."""

from collections.abc import Mapping

from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.task import Task

RELEASE = "release"
"""The spelling of the task's own columns. `Task.spellings` has any others."""


class Columns:
    """Translates from stored names, which are the same for all tasks of a kind, to a task's own."""

    def __init__(self, task: Task, roles: Mapping[str, str]) -> None:
        self._spellings = task.spellings
        self._columns = {
            stored: task.fields[role] for role, stored in roles.items() if task.fields.get(role)
        }
        self._names = {stored: self.spelled(column) for stored, column in self._columns.items()}

    def __contains__(self, stored: str) -> bool:
        return stored in self._columns

    def __getitem__(self, stored: str) -> str:
        """Return the task's column for a stored name, or "" if it has none."""
        return self._columns.get(stored, "")

    def spelled(self, *columns: str) -> tuple[str, ...]:
        """Return the columns under each of their names, the task's own first."""
        others = [names[c] for c in columns for names in self._spellings.values() if c in names]
        return (*filter(None, columns), *others)

    def respell(self, column: str, spelling: str) -> str:
        return self._spellings.get(spelling, {}).get(column, column)

    def names(self, *stored: str) -> tuple[str, ...]:
        """Return every name that a file may give to these stored fields."""
        return tuple(name for each in stored for name in self._names.get(each, ()))

    def find(self, table: Table, *stored: str) -> str | None:
        """Return the column of a table that holds the first of these stored fields that it has."""
        return table.find(*self.names(*stored))

    def get(self, row: RowReader, stored: str) -> object:
        return row.get(*self._names.get(stored, ()))

    def text(self, row: RowReader, stored: str, *, required: bool = False) -> str:
        """Read a row's text as `RowReader.text` does. It is "" if the task has no such column."""
        if stored not in self._names:
            return ""
        names = self._names[stored]
        column = row.table.find(*names) if len(names) > 1 else None
        return row.text(column or names[0], required=required)
