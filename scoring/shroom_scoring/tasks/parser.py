"""Turning the tables of a task file into a `Task`, and checking that it makes sense here."""

import math
import re
import symtable
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, fields
from itertools import chain
from typing import Any

from shroom_scoring.files.cells import storable_text
from shroom_scoring.files.nesting import is_within
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.criteria import Criterion, Value
from shroom_scoring.kinds.registry import kind_class, kind_names, kind_of
from shroom_scoring.kinds.schema import COMMON_ROLES, RELEASE, SET_ROLES
from shroom_scoring.kinds.spans.schema import SpanSchema
from shroom_scoring.kinds.task import FileName, OwnMetric, Task
from shroom_scoring.metrics.registry import metric_named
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


def _numbers(value: Any) -> tuple[float, ...]:
    if not all(type(each) in (int, float) and math.isfinite(each) for each in _listed(value)):
        raise _Unfit("a list of numbers")
    return _listed(value)


def _names(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(isinstance(v, str) for v in value.values()):
        raise _Unfit("a table in which each key has one column's name in quotes")
    return {_text(key): _text(name) for key, name in value.items()}


def _spellings(value: Any) -> dict[str, dict[str, str]]:
    if not isinstance(value, Mapping):
        raise _Unfit("a table for each spelling")
    return {_text(name): _names(columns) for name, columns in value.items()}


def _values_by_column(value: Any) -> dict[str, tuple[Any, ...]]:
    if not isinstance(value, Mapping):
        raise _Unfit("a table in which each column has a list of values")
    by_column: dict[str, tuple[Any, ...]] = {}
    for column, values in value.items():
        if isinstance(values, Mapping):  # TOML reads an unquoted `a.b` as a table in a table
            by_column |= {f"{column}.{key}": v for key, v in _values_by_column(values).items()}
        else:
            by_column[_text(column)] = _values(values)
    return by_column


def _tables(value: Any) -> tuple[Mapping[str, Any], ...]:
    if not all(isinstance(each, Mapping) for each in _listed(value)):
        raise _Unfit("tables, each under its own name in double brackets")
    return _listed(value)


def _metric_tables(value: Any) -> dict[str, Mapping[str, Any]]:
    if not isinstance(value, Mapping) or not all(isinstance(v, Mapping) for v in value.values()):
        raise _Unfit('a table, such as [metric.my_f1]. List the metrics under "metrics"')
    return {_text(name): table for name, table in value.items()}


_READERS: dict[object, Reader] = {
    str: _text,
    bool: _flag,
    int: _count,
    tuple[str, ...]: _texts,
    tuple[Value, ...]: _values,
    tuple[float, ...]: _numbers,
    Mapping[str, str]: _names,
    Mapping[str, tuple[Value, ...]]: _values_by_column,
    Mapping[str, Mapping[str, str]]: _spellings,
    tuple[Criterion, ...]: _tables,
    tuple[FileName, ...]: _tables,
    Mapping[str, OwnMetric]: _metric_tables,
}
"""How a key is read, by the type of the field that holds it."""


def task_from(settings: Mapping[str, Any], findings: Findings) -> Task:
    """Build a task. It is usable only if no fault was found."""
    values = _read(Task, _with_id_apart(settings), "", findings)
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
    values["own_metrics"] = {
        name: OwnMetric(**_read(OwnMetric, table, f"[metric.{name}] ", findings))
        for name, table in values.get("own_metrics", {}).items()
    }
    return Task(criteria=tuple(criteria), file_names=tuple(file_names), **values)


def _with_id_apart(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Take an id of several columns out of `[fields]`, where each other role has just one."""
    roles = settings.get("fields")
    if not isinstance(roles, Mapping) or not isinstance(ids := roles.get("id"), list | tuple):
        return settings
    if len(ids) < 2:
        return {**settings, "fields": {**roles, "id": ids[0] if ids else ""}}
    return {**settings, "id": ids, "fields": {k: v for k, v in roles.items() if k != "id"}}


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


LONGEST_METRIC_NAME = 50
LONGEST_CODE = 100_000
_PYTHON_FILE = re.compile(r"\w[\w.-]{0,99}\.py", re.ASCII)
_CRITERION_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*")
_HOW_TO_HAVE = {
    "probabilities": "probabilities, and the task says that it has none",
    "votes": 'votes, and the task names no column of "votes"',
    "classes": 'classes, and the task lists no "classes"',
}


def check_task(task: Task, findings: Findings) -> None:
    if kind_class(task.kind_name) is None:
        text = f"kind: {quote(task.kind_name)} is not one of {listing(kind_names())}."
        findings.fault("bad-task", text)
        return
    if "output" not in task.fields:
        findings.fault("bad-task", 'It needs "output" under [fields]: the column that is judged.')
    kind = kind_of(task)
    faults = [
        check(kind)
        for check in (_keys, _roles, _criteria, _leaks, _metrics, _own_metrics, _patterns)
    ]
    for text in chain(*faults, kind.task_faults()):
        findings.fault("bad-task", text)


def _keys(kind: Kind) -> Iterator[str]:
    for key in kind.task.as_dict():
        if key in SpanSchema.own_keys and key not in kind.schema.own_keys:
            yield f"{key}: A {kind.name} task doesn't take this key."
    if twice := _repeated(kind.task.classes):
        yield f"classes: {listing(twice)} differ only in case or punctuation."
    if RELEASE in kind.task.spellings:
        yield f'spellings: "{RELEASE}" is the name of the task\'s own columns.'


def _roles(kind: Kind) -> Iterator[str]:
    roles = ["id", *kind.roles, *COMMON_ROLES, *SET_ROLES, *kind.gold_roles]
    for role, column in kind.task.fields.items():
        if role not in roles:
            yield f"[fields] {quote(role)} is not one of {listing(roles)}."
        elif role != "id" and not plain_name(column):
            yield f"[fields] {role}: {quote(column)} can't name a column."
        elif role != "id" and plain_name(column) == "id" and column not in kind.schema.id_columns:
            yield f"[fields] {role}: A column called {quote(column)} can only hold the ids."


def _criteria(kind: Kind) -> Iterator[str]:
    if twice := _repeated(criterion.name for criterion in kind.task.criteria):
        yield f"[[criteria]] The names {listing(twice)} must differ."
    for number, criterion in enumerate(kind.task.criteria, start=1):
        for text in _criterion(criterion):
            yield f"[[criteria]] number {number}, {text}"


def _criterion(criterion: Criterion) -> Iterator[str]:
    if not _CRITERION_NAME.fullmatch(criterion.name):
        yield f"name: {quote(criterion.name)} must be letters and digits, with _ between words."
    if not all(map(plain_name, criterion.field)):
        yield f"field: {listing(criterion.field)} can't name a column."
    yield from criterion.faults()


def _leaks(kind: Kind) -> Iterator[str]:
    """Refuse to give participants a column that holds the gold."""
    task = kind.task
    gold = [*kind.schema.gold_columns, *filter(None, [task.fields.get("portion")])]

    def holds_gold(column: str) -> bool:
        return any(is_within(each, column) or is_within(column, each) for each in gold)

    for role, column in task.fields.items():
        if role not in (*kind.gold_roles, *SET_ROLES) and holds_gold(column):
            yield f"[fields] {role}: {quote(column)} holds gold, and participants would get it."
    for column in filter(holds_gold, task.id_columns):
        yield f"[fields] id: {quote(column)} holds gold, and participants would get it."
    for column in filter(holds_gold, task.public):
        yield f"public: {quote(column)} holds gold, so it can't be public."


def _metrics(kind: Kind) -> Iterator[str]:
    if not kind.metrics.plain:
        yield f"metrics: It needs at least one of {_offered(kind)}."
    for metric in kind.metrics.plain:
        if metric.missing and not metric.is_own:  # an admin can add an own metric's file later
            cause = f"can't score a {kind.name} task, as {metric.missing}"
        elif lacking := kind.metrics.unmet_requirements(metric):
            cause = f"needs {_HOW_TO_HAVE.get(lacking[0], lacking[0])}"
        else:
            continue
        yield f"metrics: {quote(metric.name)} {cause}. This task can have {_offered(kind)}."
    names = [metric.name for metric in kind.metrics]
    if twice := _repeated(names):
        yield f"metrics: {listing(twice)} would share a name. Rename a criterion."
    if long := [name for name in names if len(name) > LONGEST_METRIC_NAME]:
        yield f"metrics: {listing(long)} is longer than {LONGEST_METRIC_NAME} characters."


def _own_metrics(kind: Kind) -> Iterator[str]:
    codes: dict[str, str] = {}
    for name, own in kind.task.own_metrics.items():
        if not _CRITERION_NAME.fullmatch(name):
            yield f"[metric] {quote(name)} must be letters and digits, with _ between words."
        elif not metric_named(name, kind.name).missing:
            yield f"[metric.{name}] An installed metric has this name. Choose another."
        if codes.setdefault(own.file_name.casefold(), own.code) != own.code:
            yield f"[metric.{name}] Another metric has other code under the name {own.file_name}."
        for text in own_metric_faults(own):
            yield f"[metric.{name}] {text}"


def own_metric_faults(own: OwnMetric) -> Iterator[str]:
    """Yield what keeps a metric from working, as far as that shows without running its code."""
    if not _PYTHON_FILE.fullmatch(own.file_name) or not own.function_name.isidentifier():
        wanted = 'a file beside the task and its function, as in "mine.py:my_f1"'
        yield f"function: {quote(own.function)} must name {wanted}."
    elif own.file_name.casefold() == "starter.py":
        yield "function: The starter kit has a starter.py of its own. Rename the file."
    elif len(own.code) > LONGEST_CODE:
        yield f"{own.file_name} has more than {LONGEST_CODE:,} characters."
    elif own.code:
        try:
            table = symtable.symtable(own.code, own.file_name, "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            yield f"{own.file_name} isn't valid Python: {error}."
        else:
            if own.function_name not in table.get_identifiers():
                yield f"{own.file_name} has no function {own.function_name}."


def _offered(kind: Kind) -> str:
    return listing((metric.name for metric in kind.metrics.offered()), most=100)


def _patterns(kind: Kind) -> Iterator[str]:
    for number, file_name in enumerate(kind.task.file_names, start=1):
        try:
            re.compile(file_name.pattern)
        except (re.error, RecursionError, OverflowError) as error:
            yield f"[[file_names]] number {number}, pattern: It is no regular expression: {error}."


def _repeated(names: Iterable[str]) -> list[str]:
    """Return the names that equal another but for case and punctuation."""
    names = list(names)
    counts = Counter(map(plain_name, names))
    return [name for name in names if counts[plain_name(name)] > 1]
