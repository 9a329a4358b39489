"""Turning the tables of a task file into a `Task`. This checks its keys and their types."""

import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from typing import Any

from shroom_scoring.files.cells import storable_text
from shroom_scoring.kinds.criteria import Criterion, Value
from shroom_scoring.kinds.registry import kind_class
from shroom_scoring.kinds.task import FileName, Task
from shroom_scoring.problems import Findings, listing, quote

Reader = Callable[[Any], Any]
"""A function that returns a key's value as a `Task` holds it, or raises `_Unfit`."""


class _Unfit(Exception):
    """A value has the wrong type. The message says which is wanted."""


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise _Unfit("text in quotes")
    return storable_text(value)


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _Unfit("true or false")
    return value


def _count(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise _Unfit("a whole number")
    return value


def _listed(value: Any) -> tuple[Any, ...]:
    """Return a list's entries. A single one needs no brackets."""
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _texts(value: Any) -> tuple[str, ...]:
    if not all(isinstance(each, str) and each.strip() for each in _listed(value)):
        raise _Unfit("a list of names in quotes")
    return tuple(dict.fromkeys(map(_text, _listed(value))))


def _values(value: Any) -> tuple[Any, ...]:
    def is_value(each: Any) -> bool:
        return isinstance(each, str | int) or (isinstance(each, float) and math.isfinite(each))

    if not all(map(is_value, _listed(value))):
        raise _Unfit("a list of texts, numbers, true or false")
    return tuple(_text(each) if isinstance(each, str) else each for each in _listed(value))


def _names(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(isinstance(v, str) for v in value.values()):
        raise _Unfit("a table in which each key has one column's name in quotes")
    return {_text(key): _text(name) for key, name in value.items()}


def _spellings(value: Any) -> dict[str, dict[str, str]]:
    if not isinstance(value, Mapping):
        raise _Unfit("a table for each spelling")
    return {_text(name): _names(columns) for name, columns in value.items()}


def _tables(value: Any) -> tuple[Mapping[str, Any], ...]:
    if not all(isinstance(each, Mapping) for each in _listed(value)):
        raise _Unfit("tables, each under its own name in double brackets")
    return _listed(value)


_READERS: dict[object, Reader] = {
    str: _text,
    bool: _flag,
    int: _count,
    tuple[str, ...]: _texts,
    tuple[Value, ...]: _values,
    Mapping[str, str]: _names,
    Mapping[str, Mapping[str, str]]: _spellings,
    tuple[Criterion, ...]: _tables,
    tuple[FileName, ...]: _tables,
}
"""How a key is read, by the type of the field that holds it."""


def task_from(settings: Mapping[str, Any], findings: Findings) -> Task:
    """Build a task. It is usable only if no fault was found."""
    values = _read(Task, settings, "", findings)
    tables, criteria = values.pop("criteria", ()), []
    kind = kind_class(values["kind_name"]) if tables else None
    if kind and kind.criterion_type:
        for number, table in enumerate(tables, start=1):
            read = _read(kind.criterion_type, table, f"[[criteria]] number {number}, ", findings)
            read["field"] = read.get("field") or (read["name"],)
            criteria.append(kind.criterion_type(**read))
    elif kind:
        findings.fault("bad-task", f"criteria: A {values['kind_name']} task doesn't take this key.")
    file_names = [
        FileName(**_read(FileName, table, f"[[file_names]] number {number}, ", findings))
        for number, table in enumerate(values.pop("file_names", ()), start=1)
    ]
    return Task(criteria=tuple(criteria), file_names=tuple(file_names), **values)


def _read(shape: type, table: Mapping[str, Any], place: str, findings: Findings) -> dict[str, Any]:
    """Read a table as the fields of a dataclass. `place` says in faults where in the file it is."""
    known = {each.metadata.get("key", each.name): each for each in fields(shape)}
    values = {}
    for key, each in known.items():
        if each.default is MISSING and each.default_factory is MISSING:
            values[each.name] = ""
            if key not in table:
                findings.fault("bad-task", f"{place}{key}: This key is missing.")
    for key, value in table.items():
        if key not in known:
            findings.fault("bad-task", f"{place}{quote(key)} is not one of {listing(known, 50)}.")
            continue
        try:
            values[known[key].name] = _READERS[known[key].type](value)
        except _Unfit as wanted:
            findings.fault("bad-task", f"{place}{key}: {quote(value)} is not {wanted}.")
    return values
