"""Load datasets from a file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.joining import is_shared, joined
from shroom_scoring.datasets.recognizing import kinds_of
from shroom_scoring.files import read_tables
from shroom_scoring.files.cells import storable
from shroom_scoring.files.ids import read_ids
from shroom_scoring.files.rows import rows_of
from shroom_scoring.files.table import INDEX, Table, plain_name
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Fields, text_digest
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.kinds.schema import COMMON_ROLES
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, listing
from shroom_scoring.tasks import BUILT_IN, Task, builtin_task, is_built_in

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
    expected = {
        plain_name(field) for each in tasks for field in kind_of(each).schema.dataset_fields
    }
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
    for table, kind in kinds_of(tables, task, findings):
        shared = [each for each in tables if is_shared(each, kind)]
        whole = joined(table, shared, kind, findings)
        about = findings.about(table.name)
        datasets.append((table.name, _read_dataset(whole, kind, about, with_gold, tracker)))
    return datasets


def _read_dataset(
    table: Table, kind: Kind, findings: Findings, with_gold: bool, tracker: Tracker
) -> Dataset:
    keyed = kind.schema.with_ids(table)
    ids = None if kind.schema.ignores_ids else read_ids(keyed, findings)
    extras = _extra_reader(table, kind, findings)
    inputs = _read_inputs(keyed, kind, findings)
    gold = kind.read_gold(keyed, findings) if with_gold else None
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
    return Dataset(kind, items)


def _read_inputs(table: Table, kind: Kind, findings: Findings) -> Iterator[Fields]:
    """Read each row's inputs: the kind's own, unless it is gold alone, and the common ones."""
    has_outputs = kind.schema.has_outputs(table)
    own = kind.read_inputs(table, findings) if has_outputs else ({} for _ in table.rows)
    common = [
        field
        for field in map(kind.schema.field_of, COMMON_ROLES)
        if kind.columns.find(table, field)
    ]
    for row, inputs in zip(rows_of(table, findings), own, strict=True):
        for field in common:
            if field not in inputs:
                inputs[field] = kind.columns.text(row, field).strip()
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
    public = set(map(plain_name, kind.task.public))
    if private := [name for name in others if plain_name(name) not in public]:
        text = f"Unknown fields are kept private: {listing(private)}."
        # An organizer's own task may have misnamed the labels.
        if not (table.find(*kind.schema.gold_columns) or is_built_in(kind.task)):
            text += f" It is unlabelled, as it has no {listing(kind.schema.label_columns)}."
        findings.warn("extra-fields", text)
    return lambda index: storable({k: v for k, v in table.rows[index].items() if k in others})
