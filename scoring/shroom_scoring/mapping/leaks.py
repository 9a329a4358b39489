"""Noticing what would tell participants hidden labels: a column, the order, or another split."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median
from typing import Any

from shroom_scoring.annotation.sampling import plain_text, shuffle_key
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.cells import is_blank, to_number
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.outputs.criteria import criteria_of, label_of
from shroom_scoring.mapping.columns import as_text
from shroom_scoring.problems import Problem, listing, quote

MOST_ROWS = 10_000
BLOCK = 60
"""Of a larger dataset, `MOST_ROWS` are looked at, in evenly spaced blocks of this many."""
LONGEST_STEM = 100
NUMBER_BINS = 10
PERIODS = (2, 3)
"""Files often list a right output and then one or two wrong ones, in turn."""
PURITY = 0.9
"""A group of rows tells a label if at least this share of them have it."""
CHANCE = 0.001
"""A group tells nothing if one of the groups would be so pure by chance more often than this."""
TOLD_SHARE = 0.25
"""A column leaks if its telling groups hold at least this share of the rows with a label."""
COMMON = 0.6
"""A label that more rows than this share have is no secret, as it is the best guess anyway."""
MOST_OVERLAP = 1 / 20
"""The share of a hidden split's rows that may stand in public splits. Short outputs do recur."""


@dataclass(frozen=True)
class Leak:
    label: Hashable
    told: int
    """How many of the rows with that label can be picked out."""
    rows: int

    @property
    def share(self) -> float:
        return self.told / self.rows


def participants_row(dataset: Dataset, item: Datapoint, *, model_aware: bool = True) -> Fields:
    """Return a datapoint as participants download it while its gold is hidden."""
    kind = dataset.kind
    inputs = kind.schema.public_inputs(item.inputs, model_aware=model_aware, extra=item.extra)
    return kind.export(inputs, None)


def column_leaks(dataset: Dataset, *, model_aware: bool = True) -> list[Problem]:
    """Name each column that participants get, but for the output, that tells the gold."""
    kind, part = dataset.kind, _sample(dataset)
    rows = [participants_row(part, item, model_aware=model_aware) for item in part.items]
    columns = dict.fromkeys(name for row in rows for name in row)
    columns.pop(kind.columns[kind.schema.output_field], None)
    return [
        Problem(code="leak", text=f"Participants get {quote(column)}, which {words}.")
        for column in columns
        if (words := _what_is_told([row.get(column) for row in rows], part))
    ]


def order_leaks(dataset: Dataset) -> list[Problem]:
    """Say so if the order of the rows tells the gold."""
    part = _sample(dataset)
    words = _what_is_told(range(len(part.items)), part)
    return [Problem(code="order-leak", text=f"The order of its rows {words}.")] if words else []


def ids_tell(dataset: Dataset) -> bool:
    """Whether the ids tell the gold, so that no order of the rows would hide it."""
    part = _sample(dataset)
    return part.has_ids and bool(_what_is_told(list(part.positions), part))


def shuffled(dataset: Dataset) -> Dataset:
    """Return the datapoints in an order that follows from their keys alone.

    That order tells nothing of the file's, and is the same whenever the file is imported.
    """
    return replace(dataset, items=sorted(dataset.items, key=lambda item: shuffle_key(item.key)))


def identities(dataset: Dataset) -> list[bytes]:
    """Return a key for each datapoint that is equal for those with the same texts and image."""
    fields = (*dataset.kind.schema.text_fields, "image")
    return [
        shuffle_key(*(plain_text(item.inputs.get(field, "")) for field in fields))
        for item in dataset.items
        if dataset.has_texts
    ]


def overlap_leaks(hidden: Sequence[bytes], public: Mapping[str, set[bytes]]) -> list[Problem]:
    """Say so if many of a hidden split's `identities` are those of labelled, public splits."""
    names = [name for name, labelled in public.items() if not labelled.isdisjoint(hidden)]
    count = sum(any(each in public[name] for name in names) for each in hidden)
    if count <= MOST_OVERLAP * len(hidden):
        return []
    text = f"{count:,} of its {len(hidden):,} rows stand in {listing(names)}, with public labels."
    return [Problem(code="overlap", text=text)]


def _sample(dataset: Dataset) -> Dataset:
    step = len(dataset.items) // MOST_ROWS + 1
    if step == 1:
        return dataset
    items = [item for at, item in enumerate(dataset.items) if at // BLOCK % step == 0]
    return Dataset(dataset.kind, items)


def _what_is_told(cells: Sequence[Any], dataset: Dataset) -> str:
    """Say which labels the cells give away, as the end of a sentence, or return ""."""
    for question, labels in _labels(dataset).items():
        if leak := leak_in(cells, labels):
            rows = f"{leak.share:.0%} of the rows where {question} is {leak.label}"
            return f"gives the labels away: it picks out {rows}"
    return ""


def _labels(dataset: Dataset) -> dict[str, list[str]]:
    """Return each datapoint's answer to each criterion, or else whether it has any mark."""
    kind, gold = dataset.kind, list(dataset.gold.values())
    if not gold:
        return {}
    if not kind.task.criteria:
        return {'"has a span"': ["yes" if any(each.values()) else "no" for each in gold]}
    labels = {}
    for criterion in criteria_of(kind.task):
        answers = [label_of(criterion, each)["answer"] for each in gold]
        words = list(map(criterion.word, answers)) if criterion.options else _halves(answers)
        labels[quote(criterion.name)] = words
    return labels


def _halves(ratings: Sequence[float]) -> list[str]:
    middle = median(ratings)
    if middle == max(ratings):
        return ["high" if each == middle else "low" for each in ratings]
    return ["high" if each > middle else "low" for each in ratings]


def leak_in(cells: Sequence[Any], labels: Sequence[Hashable]) -> Leak | None:
    """Return how the cells give the labels away, or None if no simple rule on them does."""
    secrets = {label: n for label, n in Counter(labels).items() if n <= COMMON * len(labels)}
    leaks = []
    for groups in _groupings(cells, labels):
        sizes, told = Counter(groups), Counter[Hashable]()
        for (group, label), count in Counter(zip(groups, labels, strict=True)).items():
            if label in secrets and count >= PURITY * sizes[group]:
                chance = len(sizes) * (secrets[label] / len(labels)) ** count
                told[label] += count if chance <= CHANCE else 0
        leaks += [Leak(label, count, secrets[label]) for label, count in told.items()]
    telling = [leak for leak in leaks if leak.share >= TOLD_SHARE]
    return max(telling, key=lambda leak: leak.share, default=None)


def _groupings(cells: Sequence[Any], labels: Sequence[Hashable]) -> Iterator[Sequence[Hashable]]:
    """Yield the ways in which a participant who looked at the column might group its rows.

    They are by value, by whether the cell is empty, by what remains without digits (as of the id
    `wrong-17`), by the ending (as of `17_b`), by size, and by the place in the column's order.
    """
    texts = ["" if is_blank(cell) or cell in ([], {}, "[]") else as_text(cell) for cell in cells]
    yield texts
    yield [bool(text) for text in texts]
    yield [re.sub(r"\d+", "0", text[:LONGEST_STEM]) for text in texts]
    if any(" " in text or len(text) > LONGEST_STEM for text in texts):
        return
    yield [re.split(r"[\W_]", text)[-1] for text in texts]
    numbers = [to_number(text) for text in texts]
    if known := sorted(number for number in numbers if number is not None):
        edges = [known[len(known) * step // NUMBER_BINS] for step in range(1, NUMBER_BINS)]
        yield [None if number is None else bisect_right(edges, number) for number in numbers]
    if len(set(texts)) == len(texts):
        padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) for text in texts]
        order = sorted(range(len(texts)), key=lambda row: (numbers[row] or 0, padded[row]))
        yield from _stretches(order, labels)


def _stretches(order: Sequence[int], labels: Sequence[Hashable]) -> Iterator[list[int]]:
    """Group rows that are in an order: into runs of one label, and by their turn in a cycle."""
    runs = groupby(order, key=labels.__getitem__)
    run_of = {row: number for number, (_, rows) in enumerate(runs) for row in rows}
    yield [run_of[row] for row in range(len(order))]
    place_of = {row: place for place, row in enumerate(order)}
    for period in PERIODS:
        yield [place_of[row] % period for row in range(len(order))]
