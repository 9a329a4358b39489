"""Turning the tables of a task file into a `Task`. This checks its keys and their types."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from shroom_scoring.files.cells import storable_text
from shroom_scoring.kinds.criteria import Criterion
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


_TASK: dict[str, Reader] = {
    "kind": _text,
    "metrics": _texts,
    "public": _texts,
    "fields": _names,
    "criteria": _tables,
    "classes": _texts,
    "class_key": _text,
    "name": _text,
    "description": _text,
    "probabilities": _flag,
    "optional": _texts,
    "join_on": _text,
    "tracks": _texts,
    "checkpoint_tracks": _texts,
    "spellings": _spellings,
    "file_names": _tables,
}
_CRITERION: dict[str, Reader] = {
    "name": _text,
    "field": _texts,
    "yes": _values,
    "no": _values,
    "title": _text,
    "question": _text,
    "probability": _text,
    "votes": _text,
    "usual_votes": _count,
}
_FILE_NAME: dict[str, Reader] = {"pattern": _text, "split": _text, "track": _text}


def task_from(settings: Mapping[str, Any], findings: Findings) -> Task:
    """Build a task. It is usable only if no fault was found."""
    values = _read(settings, _TASK, "kind", "", findings)
    criteria = []
    for number, table in enumerate(values.pop("criteria", ()), start=1):
        read = _read(table, _CRITERION, "name", f"[[criteria]] number {number}, ", findings)
        read["field"] = read.get("field") or (read["name"],)
        criteria.append(Criterion(**read))
    file_names = [
        FileName(**_read(table, _FILE_NAME, "pattern", f"[[file_names]] number {n}, ", findings))
        for n, table in enumerate(values.pop("file_names", ()), start=1)
    ]
    kind_name = values.pop("kind")
    return Task(
        kind_name=kind_name, criteria=tuple(criteria), file_names=tuple(file_names), **values
    )


def _read(
    table: Mapping[str, Any],
    readers: Mapping[str, Reader],
    required: str,
    place: str,
    findings: Findings,
) -> dict[str, Any]:
    """Read a table's keys. `place` starts each fault's message, to say where in the file it is."""
    values = {required: ""}
    if required not in table:
        findings.fault("bad-task", f"{place}{required}: This key is missing.")
    for key, value in table.items():
        if key not in readers:
            findings.fault("bad-task", f"{place}{quote(key)} is not one of {listing(readers)}.")
            continue
        try:
            values[key] = readers[key](value)
        except _Unfit as wanted:
            findings.fault("bad-task", f"{place}{key}: {quote(value)} is not {wanted}.")
    return values
