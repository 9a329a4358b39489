"""Noticing a column that would tell participants the labels."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.cells import is_blank, to_number
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.outputs.criteria import criteria_of, label_of
from shroom_scoring.mapping.columns import as_text
from shroom_scoring.problems import Findings, quote

MOST_ROWS = 10_000
"""Of a larger dataset, this many evenly spaced rows are looked at."""
LONGEST_STEM = 100
NUMBER_BINS = 10
PURITY = 0.9
"""A group of rows tells a label if at least this share of them have it."""
CHANCE = 0.001
"""A group that would be so pure by chance more often than this tells nothing."""
TOLD_SHARE = 0.25
"""A column leaks if its telling groups hold at least this share of the rows with a label."""
COMMON = 0.6
"""A label that more rows than this share have is no secret, as it is the best guess anyway."""


@dataclass(frozen=True)
class Leak:
    label: bool
    told: int
    """How many of the rows with that label can be picked out by the column."""
    rows: int

    @property
    def share(self) -> float:
        return self.told / self.rows


def participants_row(dataset: Dataset, item: Datapoint) -> Fields:
    """Return a datapoint as participants download it while its gold is hidden."""
    kind = dataset.kind
    inputs = kind.schema.public_inputs(item.inputs, model_aware=True, extra=item.extra)
    return kind.export(inputs, None)


def warn_of_leaks(dataset: Dataset, findings: Findings) -> None:
    """Warn of each column that participants get, but for the output, that tells the gold."""
    kind = dataset.kind
    part = Dataset(kind, dataset.items[:: len(dataset.items) // MOST_ROWS + 1])
    rows = [participants_row(part, item) for item in part.items]
    columns = dict.fromkeys(name for row in rows for name in row)
    columns.pop(kind.columns[kind.schema.output_field], None)
    for question, labels in _labels(part).items():
        for column in columns:
            if leak := leak_in([row.get(column) for row in rows], labels):
                answer = "yes" if leak.label else "no"
                text = (
                    f"Participants get {quote(column)}, which gives the labels away: it picks out "
                    f"{leak.share:.0%} of the rows where {question} is {answer}."
                )
                findings.warn("leak", text)


def _labels(dataset: Dataset) -> dict[str, list[bool]]:
    """Return each datapoint's answer to each criterion, or else whether it has any mark."""
    kind, gold = dataset.kind, list(dataset.gold.values())
    if not gold:
        return {}
    if not kind.task.criteria:
        return {'"has a span"': [any(each.values()) for each in gold]}
    return {
        quote(criterion.name): [criterion.suspicion(label_of(criterion, each))[0] for each in gold]
        for criterion in criteria_of(kind.task)
    }


def leak_in(cells: Sequence[Any], labels: Sequence[bool]) -> Leak | None:
    """Return how the cells give the labels away, or None if no simple rule on them does."""
    leaks = [
        _told(groups, labels, label) for groups in _groupings(cells) for label in (True, False)
    ]
    telling = [
        leak for leak in leaks if 0 < leak.rows <= COMMON * len(labels) and leak.share >= TOLD_SHARE
    ]
    return max(telling, key=lambda leak: leak.share, default=None)


def _told(groups: Sequence[Hashable], labels: Sequence[bool], label: bool) -> Leak:
    """Count the rows with the label whose group is too pure for that to be chance."""
    sizes = Counter(groups)
    hits = Counter(group for group, each in zip(groups, labels, strict=True) if each == label)
    rate = hits.total() / len(labels)
    told = sum(
        count
        for group, count in hits.items()
        if count >= PURITY * sizes[group] and rate**count <= CHANCE
    )
    return Leak(label, told, hits.total())


def _groupings(cells: Sequence[Any]) -> Iterator[Sequence[Hashable]]:
    """Yield the ways in which a participant who looked at the column might group its rows.

    They are by value, by whether the cell is empty, by what remains without digits (as of the id
    `wrong-17`), and by size.
    """
    texts = ["" if is_blank(cell) or cell in ([], {}, "[]") else as_text(cell) for cell in cells]
    yield texts
    yield [bool(text) for text in texts]
    yield [re.sub(r"\d+", "0", text[:LONGEST_STEM]) for text in texts]
    numbers = [to_number(text) for text in texts]
    if known := sorted(number for number in numbers if number is not None):
        edges = [known[len(known) * step // NUMBER_BINS] for step in range(1, NUMBER_BINS)]
        yield [None if number is None else bisect_right(edges, number) for number in numbers]
