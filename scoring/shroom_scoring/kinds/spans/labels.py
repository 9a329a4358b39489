"""Hard and soft spans, as gold and predictions both have them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.files.cells import is_blank, to_number, to_records, to_structure
from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice, warn_if_out_of_range
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.kinds.spans.offsets import AS_GIVEN, Offsets, Report, quotes_in
from shroom_scoring.metrics.characters import HARD as HARD
from shroom_scoring.metrics.characters import SOFT as SOFT
from shroom_scoring.metrics.characters import class_of, covered, overwritten, summed
from shroom_scoring.problems import listing, quote

LONGEST_UNSEEN = 1_000_000
"""How far a span may reach into a text that isn't loaded."""
QUOTES = "quotes"
OUTPUT = "model_output_text"
"""The stored name of the text that spans point into."""


@dataclass(frozen=True, kw_only=True)
class SpanForm:
    """How a task's files write spans: soft and hard ones apart, or all in the `soft` column."""

    soft: str
    hard: str = ""
    classes: tuple[str, ...] = ()
    class_key: str = "label"
    has_probabilities: bool = True
    needs_classes: bool = True
    """Whether each span must name its class, if the task has any."""

    @classmethod
    def of(cls, schema: TaskSchema) -> "SpanForm":
        return cls(
            soft=schema.columns[SOFT],
            hard=schema.columns[HARD],
            classes=schema.task.classes,
            class_key=schema.task.class_key,
            has_probabilities=schema.task.probabilities,
        )

    def for_predictions(self, choice: FieldChoice) -> "SpanForm":
        """Return the form of a predictions file, whose sender may have named its fields."""
        if self.hard:
            hard, soft = choice.label or self.hard, choice.probability or self.soft
        else:
            hard, soft = "", choice.probability or choice.label or self.soft
        return replace(self, hard=hard, soft=soft)

    def read(self, row: RowReader) -> Fields | None:
        """Read a row's hard and soft spans. An absent field, but not an empty list, is derived.

        Spans that carry their text are also listed under `QUOTES`, for `placed` to check.
        """
        cells = [to_structure(row.get(name)) if name else None for name in (self.hard, self.soft)]
        if all(map(is_blank, cells)):
            lack = f"no list in {quote(self.hard or self.soft)}"
            if self.hard and self.soft:
                lack = f"neither {quote(self.hard)} nor {quote(self.soft)}"
            row.fault("no-spans", f"Rows with {lack}")
            return None
        hard = [] if is_blank(cells[0]) else read_spans(row, self.hard, cells[0])
        soft = [] if is_blank(cells[1]) else self._read_soft(row, cells[1])
        if hard is None or soft is None:
            return None
        if is_blank(cells[0]):
            hard = [span[:2] for span in soft if span[2] > 0.5]
        if is_blank(cells[1]):
            soft = [[start, end, 1.0] for start, end in hard]
        warn_if_out_of_range(row, (span[2] for span in soft))
        quotes = quotes_in(*cells)
        return {HARD: hard, SOFT: soft, QUOTES: quotes} if quotes else {HARD: hard, SOFT: soft}

    def _read_soft(self, row: RowReader, cell: object) -> list[list[Any]] | None:
        """Read soft spans. Where they are the only ones, a span with no probability has 1."""
        shape = 'objects with "start", "end" and a finite "prob"'
        entries = _entries(row, self.soft, cell, shape, needs_probability=bool(self.hard))
        if entries is None:
            return None
        spans = []
        for entry, span in entries:
            if self.classes and (name := self._class_in(row, entry)):
                span.append(name)
            spans.append(span)
        return spans

    @cached_property
    def _classes(self) -> dict[str, str]:
        return {plain_name(name): name for name in self.classes}

    def _class_in(self, row: RowReader, entry: Any) -> str:
        """Return a span's class as the task spells it, or "" if it has none that is known."""
        given = entry.get(self.class_key) if isinstance(entry, dict) else class_of(entry)
        name = "" if is_blank(given) else self._classes.get(plain_name(str(given)), "")
        if not name and (self.needs_classes or not is_blank(given)):
            wanted = f"whose {quote(self.class_key)} is not one of {listing(self.classes)}"
            row.fault("bad-class", f"Rows with a span {wanted}", quote(given))
        return name

    def written(self, labels: Fields) -> Fields:
        """Return gold or a prediction as the task's files have it."""
        soft = []
        for span in labels[SOFT]:
            entry = {"start": span[0], "end": span[1]}
            if self.has_probabilities or self.hard:
                entry["prob"] = span[2]
            if self.hard:  # in the order of Mu-SHROOM's files
                entry["end"] = entry.pop("end")
            if name := class_of(span):
                entry[self.class_key] = name
            soft.append(entry)
        return {self.soft: soft, self.hard: labels[HARD]} if self.hard else {self.soft: soft}

    def read_vote(self, row: RowReader, field: str, cell: object) -> list[list[Any]] | None:
        """Read one annotator's spans, each with its class if the task has any."""
        if not self.classes:
            return read_spans(row, field, cell)
        shape = f'objects with "start", "end" and {quote(self.class_key)}'
        entries = _entries(row, field, cell, shape, needs_probability=False)
        spans = [[*span[:2], self._class_in(row, entry)] for entry, span in entries or ()]
        return spans if entries is not None and all(span[2] for span in spans) else None

    def written_vote(self, spans: list[list[Any]]) -> list[Any]:
        if not self.classes:
            return spans
        return [{"start": start, "end": end, self.class_key: name} for start, end, name in spans]

    def shares(self, gold: Fields, length: int) -> NDArray[np.float64]:
        """Return the share of votes for each character. Those for different classes add up."""
        if self.classes:
            return summed(gold[SOFT], length).clip(max=1)
        return probabilities(gold, length)


def placed(labels: Fields, text: str | None, warn: Report) -> Fields:
    """Return what `SpanForm.read` gave, checked against the text that it marks if that is known."""
    if QUOTES not in labels:
        return labels
    offsets = AS_GIVEN if text is None else Offsets.of(labels[QUOTES], text, warn=warn, misfit=warn)
    return {HARD: offsets.moved(labels[HARD]), SOFT: offsets.moved(labels[SOFT])}


def read_spans(row: RowReader, field: str, cell: object) -> list[list[Any]] | None:
    """Read `[start, end]` spans, or return None after a fault."""
    entries = _entries(row, field, cell, "[start, end] pairs", needs_probability=False)
    return None if entries is None else [span[:2] for _, span in entries]


def _entries(
    row: RowReader, field: str, cell: object, shape: str, *, needs_probability: bool
) -> list[tuple[Any, list[Any]]] | None:
    """Return each span as it was given, with its start, end and probability, or None after a fault.

    Empty spans are dropped.
    """
    entries, most = to_records(cell, "start"), row.table.limits.spans
    if entries and len(entries) > most:
        row.fault("too-many-spans", f"Rows with more than the limit of {most:,} spans")
        return None
    found = []
    for entry in [None] if entries is None else entries:  # None is refused below
        start, end, probability = _span_numbers(entry)
        if start is not None and start == end:
            continue
        has_bad_probability = probability is None and (needs_probability or _has_prob(entry))
        if start is None or end is None or start % 1 or end % 1 or has_bad_probability:
            text = f"Rows whose {quote(field)} is not a list of {shape}"
            row.fault("bad-span", text, quote(cell if entry is None else entry))
            return None
        found.append((entry, [int(start), int(end), 1.0 if probability is None else probability]))
    return found


def _has_prob(span: object) -> bool:
    return isinstance(span, dict) and "prob" in span


def _span_numbers(span: object) -> list[float | None]:
    """Return a span's start, end and probability, with None for any that isn't a number."""
    if isinstance(span, dict):
        span = [span.get(key) for key in ("start", "end", "prob")]
    numbers = [to_number(part) for part in span] if isinstance(span, list) else []
    return [*numbers, None, None, None][:3]


def runs(values: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and value of each run of one value other than 0."""
    start = 0
    for value, run in groupby(values):
        end = start + len(list(run))
        if value:
            yield start, end, value
        start = end


def outside(spans: list[list[Any]], length: int) -> Iterator[str]:
    """Yield a description of each span that isn't within a text of this length."""
    for start, end, *_ in spans:
        if not 0 <= start < end <= length:
            yield f"expected 0 ≤ start < end ≤ {length}, found [{start}, {end}]"


def of_class(labels: Fields, name: str) -> Fields:
    """Return gold or a prediction with only the spans of one class."""
    soft = [span for span in labels[SOFT] if class_of(span) == name]
    return {HARD: [span[:2] for span in soft if span[2] > 0.5], SOFT: soft}


def marked(labels: Fields, length: int) -> NDArray[np.bool_]:
    """Return whether each character is inside a hard span."""
    return covered(labels[HARD], length)


def probabilities(labels: Fields, length: int) -> NDArray[np.float64]:
    """Return each character's probability. A later span overwrites an earlier one."""
    return overwritten(labels[SOFT], length)
