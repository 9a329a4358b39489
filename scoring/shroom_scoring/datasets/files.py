"""Reading datasets from a file: finding their tables and their task."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.shapes import flattened, numbered, rows_to_skip
from shroom_scoring.files import read_tables
from shroom_scoring.files.cells import storable
from shroom_scoring.files.ids import as_typed, matched_keys, read_ids
from shroom_scoring.files.nesting import has_column, is_within, value_at
from shroom_scoring.files.rows import RowReader, rows_of
from shroom_scoring.files.table import INDEX, Row, Table, plain_name
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Fields, text_digest
from shroom_scoring.kinds.outputs.criteria import criteria_of
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.kinds.schema import PORTIONS
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, listing, quote
from shroom_scoring.tasks import BUILT_IN, Task, builtin_task, is_built_in


def is_shared(table: Table, kind: Kind) -> bool:
    """Whether a table holds what several datapoints share, and no datapoints itself."""
    schema, spelled = kind.schema, kind.columns.spelled
    if not table.find(*spelled(kind.task.join_on)) or table.find(*schema.gold_columns):
        return False
    has_ids = all(table.find(*spelled(column)) for column in kind.task.id_columns)
    return not (schema.has_outputs(table) and has_ids)


def joined(table: Table, shared: Sequence[Table], kind: Kind, findings: Findings) -> Table:
    """Return the table with the shared columns in each row. A row's own value wins."""
    key, names = kind.task.join_on, kind.columns.spelled(kind.task.join_on)
    if not shared or not (own_column := table.find(*names)):
        return table
    by_key: dict[str, Row] = {}
    for each in shared:
        column = each.find(*names) or key
        for index, value in enumerate(as_typed(each.column(column))):
            row = {name: cell for name, cell in each.rows[index].items() if name != column}
            if by_key.setdefault(str(value), row) != row:
                example = f"{quote(value)} ({each.place(index)})"
                findings.about(each.name).fault("repeated-id", f"Repeated {quote(key)}", example)
    rows = []
    for index, value in enumerate(matched_keys(as_typed(table.column(own_column)), by_key)):
        if str(value) not in by_key:
            text = f"Rows whose {quote(key)} is not in {shared[0].name}"
            example = f"{table.place(index)} ({quote(value)})"
            findings.about(table.name).fault("unknown-source", text, example)
        rows.append(by_key.get(str(value), {}) | table.rows[index])
    return replace(table, rows=rows)


_MOST_OFFERED = 100
_LABEL = re.compile(r"(gold)?labels?|gold|verdict|scores?|ratings?|(is|has)?hallucinat(ed|ion)")
"""What other tasks call their gold, as `plain_name` writes it."""


def kinds_of(
    tables: Sequence[Table], task: Task | None, findings: Findings
) -> list[tuple[Table, Kind]]:
    """Return the tables that hold datasets, each with the kind that reads it.

    Any other table is a fault, or only a warning if a dataset came in the same archive.
    """
    kinds = [_kind_for(table, task, tables) for table in tables]
    if task is None:
        kinds = _without_labels_of_strangers(tables, kinds)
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
    """Return the kind of the built-in task whose file this clearly is."""
    kinds = (kind_of(builtin_task(name)) for name in BUILT_IN)
    return next((kind for kind in kinds if _is_clearly_of(kind, table)), None)


def _is_clearly_of(kind: Kind, table: Table) -> bool:
    """Whether a table has a task's columns, and no others that hold its labels or its texts.

    Any task's file may have columns called `id`, `label` or `response`, so those prove nothing.
    """
    schema = kind.schema
    if not schema.recognizes(table):
        return False
    others = [name for name in table.fields if plain_name(name) and not schema.knows(name)]
    if not schema.has_outputs(table):
        is_clear = _has_own_gold(table, kind) or (not others and _fitting_gold(table, kind))
        return bool(is_clear) and not _has_prose(table, kind)
    if table.find(*schema.gold_columns):
        return True
    context = [field for field in schema.text_fields if field != schema.output_field]
    has_other_texts = not kind.columns.find(table, *context) and _has_prose(table, kind)
    return not (has_other_texts or any(_LABEL.fullmatch(plain_name(name)) for name in others))


def _fitting_gold(table: Table, kind: Kind) -> set[str]:
    """Return the columns of a task's criteria in which most of a table's rows have fit values."""
    fitting = set()
    for criterion in criteria_of(kind.task):
        for column, reader in criterion.gold_readers().items():
            cells = table.column(*kind.columns.spelled(column))
            if 2 * sum(reader.convert(cell) not in (None, []) for cell in cells) >= len(cells):
                fitting.add(column)
    return fitting


def _has_own_gold(table: Table, kind: Kind) -> bool:
    """Whether a table has more of a task's gold than a column called `label`."""
    return bool(_fitting_gold(table, kind) - {"label"})


def _without_labels_of_strangers(
    tables: Sequence[Table], kinds: Sequence[Kind | None]
) -> list[Kind | None]:
    """Take no plain labels for a built-in task's, if the texts beside them are another task's."""
    strangers = [table for table, kind in zip(tables, kinds, strict=True) if kind is None]
    return [
        None
        if kind
        and not (kind.schema.has_outputs(table) or _has_own_gold(table, kind))
        and any(_has_prose(each, kind) for each in strangers)
        else kind
        for table, kind in zip(tables, kinds, strict=True)
    ]


def _file_of(table: Table) -> str:
    return table.name.partition("/")[0]


def _kind_for(table: Table, task: Task | None, tables: Sequence[Table]) -> Kind | None:
    if task is None:
        return recognized(table)
    shared = [each for each in tables if is_shared(each, kind_of(task))]
    missing = [
        name
        for name in _missing(table, kind_of(task))
        if not any(has_column(each, name) for each in shared)
    ]
    return None if missing or is_shared(table, kind_of(task)) else kind_of(task)


def _missing(table: Table, kind: Kind) -> list[str]:
    """Return the columns for lack of which a table isn't a dataset of this kind's task."""
    missing, output = kind.schema.missing_columns(table), kind.columns[kind.schema.output_field]
    if kind.schema.has_outputs(table):
        return missing
    # A table with labels and a column of unknown sentences isn't a file of labels alone. The task
    # has the wrong name for its output column.
    if kind.schema.is_gold_alone(table) and (
        (output in kind.task.optional and _has_own_gold(table, kind)) or not _has_prose(table, kind)
    ):
        return missing
    return list(dict.fromkeys([output, *missing]))


def _has_prose(table: Table, kind: Kind) -> bool:
    """Whether most rows have several words in some column that has no role."""
    for name in table.fields:
        if not kind.schema.knows(name) and name not in kind.task.skip:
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


T = TypeVar("T")


class Tracker(Protocol):
    """A function that yields `steps` unchanged, and may show a progress bar meanwhile."""

    def __call__(self, steps: Iterable[T], total: int, description: str) -> Iterable[T]: ...


def untracked(steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    return steps


def load_datasets(
    data: bytes,
    name: str,
    limits: Limits,
    findings: Findings,
    *,
    with_gold: bool = True,
    tracker: Tracker = untracked,
    task: Task | None = None,
) -> list[tuple[str, Dataset]]:
    """Return each dataset in a file, with its name. They are usable only if no fault was found.

    Without a `task`, each is read as the built-in task that recognizes it.
    """
    tables = dataset_tables(data, name, limits, findings, task)
    return read_datasets(tables, findings, with_gold=with_gold, tracker=tracker, task=task)


def dataset_tables(
    data: bytes, name: str, limits: Limits, findings: Findings, task: Task | None = None
) -> list[Table]:
    """Read the tables in a file that is meant to hold datasets."""
    tasks = [task] if task else map(builtin_task, BUILT_IN)
    fields = [field for each in tasks for field in kind_of(each).schema.dataset_fields]
    expected = {plain_name(name) for field in fields for name in (field, field.partition(".")[0])}
    return read_tables(data, name, expected, limits, findings)


def read_datasets(
    tables: Sequence[Table],
    findings: Findings,
    *,
    with_gold: bool = True,
    tracker: Tracker = untracked,
    task: Task | None = None,
) -> list[tuple[str, Dataset]]:
    """Read the datasets in some tables, which may come from several files."""
    datasets = []
    if task:
        tables = [flattened(table, kind_of(task).schema) for table in tables]
    for table, kind in kinds_of(tables, task, findings):
        shared = [each for each in tables if is_shared(each, kind)]
        whole = joined(table, shared, kind, findings)
        about = findings.about(table.name)
        # The task was recognized only just now, so its nested columns aren't flat yet.
        if not task:
            whole = flattened(whole, kind.schema)
        whole, skipped = _without_skipped(numbered(whole, kind.schema, about), kind, about)
        if not whole.rows:
            about.fault("empty", "The task leaves none of its rows.")
            continue
        items = _read_items(kind.schema.gathered(whole, about), kind, about, with_gold, tracker)
        datasets.append((table.name, Dataset(kind, items, skipped)))
    return datasets


def _without_skipped(table: Table, kind: Kind, findings: Findings) -> tuple[Table, tuple[str, ...]]:
    """Return the rows that the task doesn't skip, and the others as `Dataset.skipped`."""
    if not (skipped := rows_to_skip(table, kind.schema, findings)):
        return table, ()
    kept = [index for index in range(len(table.rows)) if index not in skipped]
    ids = [] if kind.schema.ignores_ids else as_typed(kind.schema.with_ids(table).column("id"))
    if all(each is None for each in ids):
        return table.part(kept), tuple(map(str, sorted(skipped)))
    gone = {ids[index] for index in skipped} - {None, *(ids[index] for index in kept)}
    return table.part(kept), tuple(sorted(map(str, gone)))


def _read_items(
    table: Table, kind: Kind, findings: Findings, with_gold: bool, tracker: Tracker
) -> list[Datapoint]:
    keyed = kind.schema.with_ids(table)
    ids = None if kind.schema.ignores_ids else read_ids(keyed, findings)
    extras = _extra_reader(table, kind, findings)
    inputs = _read_inputs(keyed, kind, findings)
    gold = kind.read_gold(keyed, findings) if with_gold else None
    _check_portions(keyed, kind.task.fields.get("portion", ""), findings)
    repeats: Counter[str] = Counter()
    items = []
    description = f"Reading {table.name.rpartition('/')[2]}"
    for index, fields in enumerate(tracker(inputs, len(table.rows), description)):
        if ids is None:
            digest = text_digest([fields.get(name) for name in kind.schema.text_fields])
            repeats[digest] += 1
            key = f"{digest}-{repeats[digest]}"
        else:
            fields["id"] = ids[index]
            key = str(ids[index])
        items.append(Datapoint(key, fields, None if gold is None else next(gold), extras(index)))
    return items


def _check_portions(table: Table, column: str, findings: Findings) -> None:
    if column and has_column(table, column):
        for row in rows_of(table, findings):
            cell = value_at(table.rows[row.index], column)
            if plain_name(str(cell)) not in PORTIONS:
                text = f"Rows whose {quote(column)} is not one of {listing(PORTIONS)}"
                row.fault("bad-portion", text, quote(cell))


def _read_inputs(table: Table, kind: Kind, findings: Findings) -> Iterator[Fields]:
    """Read each row's inputs: the kind's own, unless it is gold alone, and the common ones."""
    has_outputs = kind.schema.has_outputs(table)
    own = kind.read_inputs(table, findings) if has_outputs else ({} for _ in table.rows)
    common = [field for field in kind.schema.common_fields if kind.columns.find(table, field)]
    for index, inputs in enumerate(own):
        for field in common:
            if field not in inputs:
                inputs[field] = kind.columns.text(RowReader(table, index, findings), field).strip()
        yield inputs


def _extra_reader(table: Table, kind: Kind, findings: Findings) -> Callable[[int], Any]:
    """Return a function that gives a row's fields without a role, and warn of the private ones."""
    others = dict.fromkeys(
        name
        for name in table.fields
        if plain_name(name) != INDEX
        and (not kind.schema.knows(name) or (kind.schema.ignores_ids and plain_name(name) == "id"))
    )
    if not others:
        return lambda _: None
    named = [*kind.task.public, *kind.task.fields.values(), *kind.schema.dataset_fields]
    if private := [name for name in others if not any(is_within(each, name) for each in named)]:
        text = f"Unknown fields are kept private: {listing(private)}."
        # An organizer's own task may have misnamed the labels.
        if not (table.find(*kind.schema.gold_columns) or is_built_in(kind.task)):
            text += f" It is unlabelled, as it has no {listing(kind.schema.label_columns)}."
        findings.warn("extra-fields", text)
    return lambda index: storable({k: v for k, v in table.rows[index].items() if k in others})
