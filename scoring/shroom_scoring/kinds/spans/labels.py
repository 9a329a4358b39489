"""Hard and soft spans, as gold and predictions both have them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.files.cells import is_blank, to_number, to_records
from shroom_scoring.files.rows import RowReader, locate
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice, warn_if_out_of_range
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.kinds.spans.offsets import AS_GIVEN, Offsets, Quote, Report, located
from shroom_scoring.metrics.characters import HARD as HARD
from shroom_scoring.metrics.characters import SOFT as SOFT
from shroom_scoring.metrics.characters import class_of, covered, overwritten, summed
from shroom_scoring.problems import listing, quote

LONGEST_UNSEEN = 1_000_000
"""How far a span may reach into a text that isn't loaded."""
QUOTES = "quotes"
TEXT = "text"
"""The key under which a span quotes what it covers."""
OTHER_PROBABILITY_KEYS = ("probability", "score", "confidence")
OUTPUT = "model_output_text"
"""The stored name of the text that spans point into."""


class Entry(NamedTuple):
    """The parts of one span in a file. A part that it lacks is None."""

    start: Any = None
    end: Any = None
    probability: Any = None
    name: Any = None
    text: str | None = None

    @property
    def place(self) -> list[Any]:
        """The span's start and end, or `[text, None]` for a span that is given only by its text."""
        return [self.text, None] if self.start is None else [self.start, self.end]


@dataclass(frozen=True, kw_only=True)
class SpanForm:
    """How a task's files write spans: soft and hard ones apart, or all in the `soft` column."""

    soft: str
    hard: str = ""
    classes: tuple[str, ...] = ()
    class_key: str = "label"
    start_key: str = "start"
    end_key: str = "end"
    probability_key: str = "prob"
    no_span: tuple[str, ...] = ()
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
            start_key=schema.task.start_key,
            end_key=schema.task.end_key,
            probability_key=schema.task.probability_key,
            no_span=schema.task.no_span,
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
        """Read a row's spans for `placed` to finish, or return None after a fault."""
        cells = [row.get(name) if name else None for name in (self.hard, self.soft)]
        if all(map(is_blank, cells)):
            lack = f"no list in {quote(self.hard or self.soft)}"
            if self.hard and self.soft:
                lack = f"neither {quote(self.hard)} nor {quote(self.soft)}"
            row.fault("no-spans", f"Rows with {lack}")
            return None
        if self.are_pairs(row, cells[0]) and (plain := self._as_triples(row, cells[1])) is not None:
            return {HARD: cells[0], SOFT: plain, QUOTES: []}
        hard = [] if is_blank(cells[0]) else self._entries(row, self.hard, cells[0])
        soft = [] if is_blank(cells[1]) else self._entries(row, self.soft, cells[1], is_soft=True)
        if hard is None or soft is None:
            return None
        spans = [[*e.place, e.probability, *self._class_in(row, e)] for e in soft]
        warn_if_out_of_range(row, (each.probability for each in soft))
        return {
            HARD: None if is_blank(cells[0]) else [each.place for each in hard],
            SOFT: None if is_blank(cells[1]) else spans,
            QUOTES: _quotes([*hard, *soft]),
        }

    def are_pairs(self, row: RowReader, cell: Any, length: int = LONGEST_UNSEEN) -> bool:
        """Whether a cell holds hard spans just as they are stored, so that none needs reading."""
        if not self._is_plain_list(row, cell):
            return False
        for span in cell:
            if type(span) is not list or len(span) != 2 or not _is_within(span[0], span[1], length):
                return False
        return True

    def _as_triples(self, row: RowReader, cell: Any) -> list[list[Any]] | None:
        """Return soft spans as stored, if each is just a valid start, end and probability."""
        if not self._is_plain_list(row, cell):
            return None
        keys = (self.start_key, self.end_key, self.probability_key)
        parts, named = itemgetter(*keys), set(keys)
        spans = [[*parts(span)] for span in cell if type(span) is dict and span.keys() == named]
        are_valid = (type(p) is float and 0 <= p <= 1 and _is_within(a, b) for a, b, p in spans)
        return spans if len(spans) == len(cell) and all(are_valid) else None

    def _is_plain_list(self, row: RowReader, cell: Any) -> bool:
        has_classes = self.classes or self.no_span
        return not has_classes and type(cell) is list and len(cell) <= row.table.limits.spans

    def read_vote(self, row: RowReader, field: str, cell: object) -> Fields | None:
        """Read one annotator's spans for `placed`. They are hard, and have any classes."""
        if (entries := self._entries(row, field, cell)) is None:
            return None
        spans = [[*each.place, *self._class_in(row, each)] for each in entries]
        if self.classes and any(len(span) < 3 for span in spans):
            return None
        return {HARD: spans, SOFT: [], QUOTES: _quotes(entries)}

    def _entries(
        self, row: RowReader, field: str, cell: object, *, is_soft: bool = False
    ) -> list[Entry] | None:
        """Return the spans in a cell that mark something, or None after a fault."""
        given, most = to_records(cell, self.start_key, "start", TEXT), row.table.limits.spans
        if given and len(given) > most:
            row.fault("too-many-spans", f"Rows with more than the limit of {most:,} spans")
            return None
        entries = []
        for span in [None] if given is None else given:  # None is refused below
            entry = self._parts(span)
            if self.no_span and plain_name(str(entry.name)) in map(plain_name, self.no_span):
                continue
            if _is_within(entry.start, entry.end):
                # This is the usual case: the offsets are whole numbers, and need no converting.
                entries.append((span, entry))
                continue
            start, end = to_number(entry.start), to_number(entry.end)
            is_quoted = entry.text is not None and is_blank(entry.start) and is_blank(entry.end)
            if start is not None and start == end:
                text = "Spans of no characters, left out; a span's end is not included in it"
                row.findings.warn("empty-span", text, locate(row.table, row.index, f"at {start:g}"))
            elif is_quoted or (start is not None and end is not None and start % 1 == end % 1 == 0):
                first, last = (None if at is None else int(at) for at in (start, end))
                entries.append((span, entry._replace(start=first, end=last)))
            else:
                shape = f"or objects with {quote(self.start_key)} and {quote(self.end_key)}"
                text = f"Rows whose {quote(field)} is not a list of [start, end] pairs, {shape}"
                row.fault("bad-span", text, quote(cell if span is None else span))
                return None
        if not is_soft:
            return [entry for _, entry in entries]
        some_have_one = any(entry.probability is not None for _, entry in entries)
        numbers = [self._probability(row, *each, is_expected=some_have_one) for each in entries]
        if None in numbers:
            return None
        pairs = zip(entries, numbers, strict=True)
        return [Entry(e.start, e.end, number, e.name, e.text) for (_, e), number in pairs]

    def _parts(self, span: object) -> Entry:
        """Take apart a text, an object, or a list such as `[4, 9, 0.8, "place"]`."""
        if isinstance(span, str):
            return Entry(text=span)
        if isinstance(span, list) and len(span) == 2:
            return Entry(*span)
        if isinstance(span, dict):
            others = OTHER_PROBABILITY_KEYS if self.has_probabilities else ()
            return Entry(
                _value_in(span, self.start_key, "start"),
                _value_in(span, self.end_key, "end"),
                _value_in(span, self.probability_key, "prob", *others),
                _value_in(span, self.class_key) if self.classes or self.no_span else None,
                text if isinstance(text := span.get(TEXT), str) else None,
            )
        start, end, third, fourth = [*(span if isinstance(span, list) else ()), *[None] * 4][:4]
        is_class = (isinstance(third, str) and to_number(third) is None) or (
            fourth is None and isinstance(third, int | str) and str(third) in self.classes
        )
        return Entry(start, end, fourth, third) if is_class else Entry(start, end, third, fourth)

    def _probability(
        self, row: RowReader, span: object, entry: Entry, *, is_expected: bool
    ) -> float | None:
        """Return a soft span's probability, or None after a fault.

        Where soft spans are the only ones, one with no probability has 1.
        """
        if (number := to_number(entry.probability)) is not None:
            return number
        key = quote(self.probability_key)
        given = span if isinstance(span, dict) else {}
        is_needed = self.has_probabilities and (self.hard or self.probability_key in given)
        if entry.probability is not None or is_needed:
            is_absent = given and entry.probability is None
            detail = f"it has {listing(given)}" if is_absent else quote(span)
            row.fault("bad-span", f"Rows with a span that lacks a finite {key}", detail)
            return None
        own = (self.start_key, self.end_key, "start", "end", self.class_key)
        unread = [
            name
            for name, value in given.items()
            if name not in own and type(value) in (int, float)
            if self.has_probabilities or plain_name(name) in OTHER_PROBABILITY_KEYS
        ]
        if unread:
            text = f"Rows with a span that counts as certain, as {listing(unread)} is not {key}"
            row.warn("span-key", text)
        elif is_expected:
            row.warn("span-key", f"Rows where only some spans have a {key}; the others have 1")
        return 1.0

    @cached_property
    def _classes(self) -> dict[str, str]:
        return {plain_name(name): name for name in self.classes}

    def _class_in(self, row: RowReader, entry: Entry) -> list[str]:
        """Return a list of a span's class as the task spells it, or [] if it has no known one."""
        if not self.classes or (is_blank(entry.name) and not self.needs_classes):
            return []
        if not is_blank(entry.name) and (name := self._classes.get(plain_name(str(entry.name)))):
            return [name]
        wanted = f"whose {quote(self.class_key)} is not one of {listing(self.classes)}"
        row.fault("bad-class", f"Rows with a span {wanted}", quote(entry.name))
        return []

    def written(self, labels: Fields) -> Fields:
        """Return gold or a prediction as the task's files have it."""
        soft = []
        for span in labels[SOFT]:
            entry = {self.start_key: span[0], self.end_key: span[1]}
            if self.has_probabilities or self.hard:
                entry[self.probability_key] = span[2]
            if self.hard:  # in the order of Mu-SHROOM's files
                entry[self.end_key] = entry.pop(self.end_key)
            if name := class_of(span):
                entry[self.class_key] = name
            soft.append(entry)
        return {self.soft: soft, self.hard: labels[HARD]} if self.hard else {self.soft: soft}

    def written_vote(self, spans: list[list[Any]]) -> list[Any]:
        if not self.classes:
            return spans
        keys = (self.start_key, self.end_key, self.class_key)
        return [dict(zip(keys, span, strict=True)) for span in spans]

    def shares(self, gold: Fields, length: int) -> NDArray[np.float64]:
        """Return the share of votes for each character. Those for different classes add up."""
        if self.classes:
            return summed(gold[SOFT], length).clip(max=1)
        return probabilities(gold, length)


def _is_within(start: object, end: object, length: int = LONGEST_UNSEEN) -> bool:
    return type(start) is int and type(end) is int and 0 <= start < end <= length


def _value_in(span: Fields, *keys: str) -> Any:
    """Return a span's value under the first of the keys that has one, in any case."""
    if (value := span.get(keys[0])) is not None:
        return value
    plain = {plain_name(key): value for key, value in span.items() if value is not None}
    return next((plain[key] for key in map(plain_name, keys) if key in plain), None)


def _quotes(entries: Sequence[Entry]) -> list[Quote]:
    """Return the spans that have both offsets and a text to check them by."""
    return [
        (each.start, each.end, each.text)
        for each in entries
        if each.text and each.text.strip() and each.start is not None and each.start < each.end
    ]


def placed(
    labels: Fields, text: str | None, *, warn: Report, fault: Report, misfit: Report | None = None
) -> Fields:
    """Finish what `SpanForm.read` gave, given the text that it marks if that is known.

    Offsets are checked against quotes, and spans that are only a quote get theirs. Where hard or
    soft spans are absent, though not where they are an empty list, they follow from the others.
    A quote that its offsets don't cover goes to `misfit`, or else is a warning.
    """
    offsets = AS_GIVEN
    if text is not None and labels[QUOTES]:
        offsets = Offsets.of(labels[QUOTES], text, warn=warn, misfit=misfit or warn)
    hard, soft = (
        spans and located(offsets.moved(spans), text, warn=warn, fault=fault)
        for spans in (labels[HARD], labels[SOFT])
    )
    return {
        HARD: [span[:2] for span in soft if span[2] > 0.5] if hard is None else hard,
        SOFT: [[start, end, 1.0] for start, end in hard] if soft is None else soft,
    }


def runs(values: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and value of each run of one value other than 0."""
    start = 0
    for value, run in groupby(values):
        end = start + len(list(run))
        if value:
            yield start, end, value
        start = end


def outside(spans: list[list[Any]], length: int, text: str | None = None) -> Iterator[str]:
    """Yield a description of each span that isn't within a text of this length."""
    for start, end in map(itemgetter(0, 1), spans):
        if not 0 <= start < end <= length:
            fault = f"expected 0 ≤ start < end ≤ {length}, found [{start}, {end}]"
            fits_bytes = text and 0 <= start < end <= len(text.encode())
            yield f"{fault}, which may count bytes instead of characters" if fits_bytes else fault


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
