"""Nested columns, which a task names as `a.b`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from shroom_scoring.files.cells import to_structure
from shroom_scoring.files.table import Table, plain_name

ABSENT: Any = object()


def value_at(row: Mapping[str, Any], column: str, default: Any = None) -> Any:
    """Return a row's value in a column, which may be nested, or spelled in another case.

    A column with that very name wins. Over a list of objects, a nested one gives a list.
    """
    if column in row:
        return row[column]
    ends = [place for place, mark in enumerate(column) if mark == "."]
    for end in reversed(ends):
        around = to_structure(_loosely(row, column[:end]))
        if (found := _inside(around, column[end + 1 :])) is not ABSENT:
            return found
    return default if (found := _loosely(row, column)) is ABSENT else found


def _loosely(row: Mapping[str, Any], column: str) -> Any:
    if column in row:
        return row[column]
    wanted = plain_name(column)
    return next((value for name, value in row.items() if plain_name(name) == wanted), ABSENT)


def _inside(value: object, path: str) -> Any:
    if isinstance(value, dict):
        return value_at(value, path, ABSENT)
    if not isinstance(value, list):
        return ABSENT
    if path.partition(".")[0].isdecimal():
        return value_at({str(place): each for place, each in enumerate(value)}, path, ABSENT)
    found = [_inside(each, path) for each in value]
    if found and all(each is ABSENT for each in found):
        return ABSENT
    return [None if each is ABSENT else each for each in found]


def is_within(column: str, around: str) -> bool:
    """Whether a column is `around`, or is nested in it."""
    ends = (place for place, mark in enumerate(f"{column}.") if mark == ".")
    return any(plain_name(column[:end]) == plain_name(around) for end in ends)


def has_column(table: Table, column: str) -> bool:
    """Whether any row has a column, which may be nested."""
    return bool(table.find(column)) or (
        _may_be_nested(table, column)
        and any(value_at(row, column, ABSENT) is not ABSENT for row in table.rows)
    )


def with_nested(table: Table, columns: Iterable[str]) -> Table:
    """Return the table with each of these columns that is nested as a column of its own too."""
    nested = [column for column in dict.fromkeys(columns) if _may_be_nested(table, column)]
    if not nested:
        return table
    rows = [
        row | {c: found for c in nested if (found := value_at(row, c, ABSENT)) is not ABSENT}
        for row in table.rows
    ]
    return replace(table, rows=rows)


def _may_be_nested(table: Table, column: str) -> bool:
    return any(table.find(column[:end]) for end, mark in enumerate(column) if mark == ".")
