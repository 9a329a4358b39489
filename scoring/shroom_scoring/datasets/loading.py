"""Load datasets from a file."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from shroom_scoring.files import read_tables
from shroom_scoring.files.cells import storable
from shroom_scoring.files.ids import read_ids
from shroom_scoring.files.table import INDEX, Table, plain_name
from shroom_scoring.kinds import KINDS
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Dataset, text_digest
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, listing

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
) -> list[tuple[str, Dataset]]:
    """Return each dataset in a file, with its name. They are usable only if no fault was found."""
    expected = {plain_name(field) for kind in KINDS.values() for field in kind.dataset_fields}
    tables = read_tables(data, name, expected | {"id"}, limits, findings)
    kinds = [_kind_of(table) for table in tables]
    datasets = []
    for table, kind in zip(tables, kinds, strict=True):
        about = findings.about(table.name)
        if kind is not None:
            datasets.append((table.name, _read_dataset(table, kind, about, with_gold, tracker)))
        else:
            wanted = " or ".join(f'"{known.output_field}"' for known in reversed(KINDS.values()))
            text = f"Not a dataset: it has no {wanted} field, only {listing(table.fields)}."
            if any(kinds):
                about.warn("not-a-dataset", text)
            else:
                about.fault("not-a-dataset", text)
    return datasets


def _kind_of(table: Table) -> Kind | None:
    return next((kind for kind in KINDS.values() if kind.recognizes(table)), None)


def _read_dataset(
    table: Table, kind: Kind, findings: Findings, with_gold: bool, tracker: Tracker
) -> Dataset:
    ids = read_ids(table, findings)
    extras = _extra_reader(table, kind, findings)
    inputs = kind.read_inputs(table, findings)
    gold = kind.read_gold(table, findings) if with_gold else None
    repeats: Counter[str] = Counter()
    items = []
    description = f"Reading {table.name.rpartition('/')[2]}"
    for index, fields in enumerate(tracker(inputs, len(table.rows), description)):
        if ids is None:
            digest = text_digest([fields.get(name) for name in kind.text_fields])
            repeats[digest] += 1
            key = f"{digest}-{repeats[digest]}"
        else:
            fields["id"] = ids[index]
            key = str(ids[index])
        items.append(Datapoint(key, fields, None if gold is None else next(gold), extras(index)))
    return Dataset(kind, items)


def _extra_reader(table: Table, kind: Kind, findings: Findings) -> Callable[[int], Any]:
    """Return a function that gives a row's unknown fields, and warn if there are any."""
    others = (name for name in table.fields if plain_name(name) not in ("id", INDEX))
    unknown = dict.fromkeys(name for name in others if not kind.knows(name))
    if not unknown:
        return lambda _: None
    findings.warn("extra-fields", f"Unknown fields are kept private: {listing(unknown)}.")
    return lambda index: storable({k: v for k, v in table.rows[index].items() if k in unknown})
