"""Telling which tables hold datasets, and of which task."""

from collections.abc import Sequence

from shroom_scoring.datasets.joining import is_shared
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.problems import Findings, listing, quote
from shroom_scoring.tasks import BUILT_IN, Task, builtin_task

_MOST_OFFERED = 100


def kinds_of(
    tables: Sequence[Table], task: Task | None, findings: Findings
) -> list[tuple[Table, Kind]]:
    """Return the tables that hold datasets, each with the kind that reads it.

    Any other table is a fault, or only a warning if a dataset came in the same archive.
    """
    kinds = [_kind_for(table, task, tables) for table in tables]
    found = [(table, kind) for table, kind in zip(tables, kinds, strict=True) if kind]
    files = {_file_of(table) for table, _ in found}
    for table, kind in zip(tables, kinds, strict=True):
        if kind is None and not any(is_shared(table, other) for _, other in found):
            about = findings.about(table.name)
            note = about.warn if _file_of(table) in files else about.fault
            other = recognized(table) if task else None
            if task and other and other.schema.has_outputs(table) and other.name != task.kind_name:
                note("wrong-kind", f"It is {other.name} data, and the task is {task.kind_name}.")
            else:
                note("not-a-dataset", _why_not(table, task), fields=table.fields[:_MOST_OFFERED])
    return found


def recognized(table: Table) -> Kind | None:
    """Return the kind of the built-in task whose file this is."""
    kinds = (kind_of(builtin_task(name)) for name in BUILT_IN)
    return next((kind for kind in kinds if kind.schema.recognizes(table)), None)


def _file_of(table: Table) -> str:
    return table.name.partition("/")[0]


def _kind_for(table: Table, task: Task | None, tables: Sequence[Table]) -> Kind | None:
    if task is None:
        return recognized(table)
    shared = [each for each in tables if is_shared(each, kind_of(task))]
    missing = [
        name for name in _missing(table, kind_of(task)) if not any(t.find(name) for t in shared)
    ]
    return None if missing else kind_of(task)


def _missing(table: Table, kind: Kind) -> list[str]:
    """Return the columns for lack of which a table isn't a dataset of this kind's task."""
    missing, output = kind.schema.missing_columns(table), kind.columns[kind.schema.output_field]
    if kind.schema.has_outputs(table):
        return missing
    # Labels beside unknown sentences are no file of labels alone: the task misnames its output.
    if kind.schema.is_gold_alone(table) and (
        output in kind.task.optional or not _has_prose(table, kind)
    ):
        return missing
    return list(dict.fromkeys([output, *missing]))


def _has_prose(table: Table, kind: Kind) -> bool:
    """Whether most rows have several words in some column that has no role."""
    for name in table.fields:
        if not kind.schema.knows(name):
            cells = table.column(name)
            if 2 * sum(isinstance(c, str) and " " in c.strip() for c in cells) > len(cells):
                return True
    return False


def _why_not(table: Table, task: Task | None) -> str:
    has = listing(table.fields)
    if task is None:
        for kind in (kind_of(builtin_task(name)) for name in BUILT_IN):
            if is_shared(table, kind):
                return _shared_alone(kind)
        return f"No built-in task fits it, so it needs a task file. Its fields are {has}."
    if is_shared(table, kind_of(task)):
        return _shared_alone(kind_of(task))
    missing = listing(_missing(table, kind_of(task)))
    return f"Not a dataset of this task: it has no field {missing}, only {has}."


def _shared_alone(kind: Kind) -> str:
    key = quote(kind.task.join_on)
    return f"It holds only what rows with the same {key} share. Import it together with those rows."
