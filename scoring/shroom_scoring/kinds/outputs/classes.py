"""The `classes` kind: each criterion is answered with one of several classes, as in ViHallu.

An answer is a class as the task lists it. A prediction is a class, and either None or the
probability of each class by its name.
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.criteria import Criterion, Value, value_key
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.outputs.criteria import (
    CellReader,
    OutputCriterion,
    PickedFields,
    Prediction,
    as_given,
    read_column,
)
from shroom_scoring.kinds.outputs.kind import Outputs
from shroom_scoring.metrics.counts import Indices
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings, listing, quote


@dataclass(frozen=True, kw_only=True)
class OneOfClasses(OutputCriterion):
    classes: tuple[Value, ...] = ()
    hallucinated: tuple[Value, ...] = ()
    """The classes that baselines and curves take as a yes."""

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        if len(self.classes) < 2 or None in self._by_key:
            yield "classes: It needs at least two, and an empty cell can't be one."
        elif len(self._by_key) < len(self.classes):
            yield "classes: They must differ in more than case and punctuation."
        if unknown := [each for each in self.hallucinated if self.read(each) is None]:
            yield f"hallucinated: {quote(unknown[0])} is not {self.expected}."
        elif self.hallucinated and len(self._flagged) == len(self.classes):
            yield "hallucinated: It must leave out at least one of the classes."

    def conflict_with(self, stored: Criterion) -> str:
        is_kept = isinstance(stored, OneOfClasses) and set(stored.classes) <= set(self.classes)
        return "" if is_kept else "its classes can't be renamed or removed"

    @property
    def prediction_columns(self) -> tuple[str, ...]:
        return (self.name, *self.field, *self._probability_columns(), *self._named_columns())

    def _probability_columns(self) -> list[str]:
        return [f"p({each})" for each in self.classes]

    def _named_columns(self) -> list[str]:
        """Return the columns of probabilities for criteria that have classes in common."""
        return [f"p({self.name}={each})" for each in self.classes]

    # Values

    @cached_property
    def _by_key(self) -> dict[object, Value]:
        return {value_key(each): each for each in self.classes}

    @cached_property
    def _flagged(self) -> list[Value]:
        return [each for each in self.classes if each in map(self.read, self.hallucinated)]

    @cached_property
    def _clean(self) -> Value:
        return next(each for each in self.classes if each not in self._flagged)

    @property
    def expected(self) -> str:
        return f"one of {', '.join(map(quote, self.classes))}"

    @property
    def options(self) -> Mapping[str, Value]:
        return {str(each): each for each in self.classes}

    @property
    def has_sides(self) -> bool:
        return bool(self.hallucinated)

    @cached_property
    def marks(self) -> Mapping[str, bool]:
        """A mark for each class but the first clean one."""
        return {str(each): each in self._flagged for each in self.classes if each != self._clean}

    def marks_of(self, answer: Value) -> list[bool]:
        return [name == str(answer) for name in self.marks]

    def read(self, cell: object) -> Value | None:
        return self._by_key.get(value_key(cell))

    def own_value(self, cell: Any) -> Value:
        return as_given(cell, self._by_key[value_key(cell)])

    def settle(self, votes: Sequence[Value]) -> Value | None:
        """Return the class with most votes."""
        (winner, most), *others = Counter(votes).most_common(2)
        return None if others and others[0][1] == most else winner

    # Predictions

    def read_predictions(
        self, table: Table, fields: PickedFields, findings: Findings
    ) -> list[Prediction | None]:
        reader = CellReader(self.read, self.expected)
        answers = read_column(table, fields.labels[0], reader, "bad-label", findings)
        probabilities = self._read_probabilities(table, findings)
        return [
            None if answer is None or None in (own or {}).values() else (answer, own)
            for answer, own in zip(answers, probabilities, strict=True)
        ]

    def _read_probabilities(self, table: Table, findings: Findings) -> Sequence[Fields | None]:
        names = list(zip(self._named_columns(), self._probability_columns(), strict=True))
        found = [column for each in names if (column := table.find(*each))]
        if len(found) < len(names):
            if found:
                absent = listing(each[1] for each in names if not table.find(*each))
                text = f"It lacks {absent}, so its other probabilities are left out."
                findings.warn("some-probabilities", text)
            return [None] * len(table.rows)
        reader = CellReader(to_number, "a finite number")
        columns = [read_column(table, each, reader, "bad-number", findings) for each in found]
        return [dict(zip(self.options, row, strict=True)) for row in zip(*columns, strict=True)]

    def prediction_cells(self, prediction: Prediction, *, with_probability: bool) -> Fields:
        answer, probabilities = prediction
        row = {self.column: answer}
        if with_probability and probabilities:
            row |= {f"p({self.name}={name})": value for name, value in probabilities.items()}
        return row

    def from_suspicion(self, is_flagged: bool, probability: float) -> Prediction:
        """Predict the first class of either side, since a detector can't tell the others apart."""
        flagged = next(iter(self._flagged), self.classes[-1])
        shares = {str(flagged): probability, str(self._clean): 1 - probability}
        return flagged if is_flagged else self._clean, dict.fromkeys(self.options, 0.0) | shares

    def most_usual(self, answers: Sequence[Value]) -> Prediction:
        return max(self.classes, key=answers.count), None

    def guess(self, chance: random.Random) -> Prediction:
        return chance.choice(self.classes), None

    # Scores and analysis

    def _positions(self, answers: Iterator[Value]) -> Indices:
        places = {each: place for place, each in enumerate(self.classes)}
        return np.array([places[answer] for answer in answers], dtype=np.intp)

    def pairing(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Pairing:
        """Give metrics each class as its position in the task's list."""
        gold = self._positions(label["answer"] for label in labels)
        return Pairing(gold, self._positions(each[0] for each in predictions))

    def judge(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Judged:
        pairing, suspicions = self.pairing(labels, predictions), self.suspicions(labels)
        flags = [answer in self._flagged for answer, _ in predictions]
        probabilities = [
            sum(own.get(str(each), 0) for each in self._flagged) if own else flag
            for flag, (_, own) in zip(flags, predictions, strict=True)
        ]
        return Judged(
            sizes=np.ones(len(labels), dtype=np.intp),
            labels=np.array([each[0] for each in suspicions], dtype=bool),
            shares=np.array([each[1] for each in suspicions], dtype=float),
            flags=np.array(flags, dtype=bool),
            probabilities=np.array(probabilities, dtype=float),
            gold_answers=pairing.gold,
            answers=pairing.predictions,
        )

    def suspicions(self, labels: Sequence[Fields]) -> list[tuple[bool, float]]:
        found = []
        for label in labels:
            votes = [each in self._flagged for each in label.get("votes") or [label["answer"]]]
            found.append((label["answer"] in self._flagged, sum(votes) / len(votes)))
        return found


class Classes(Outputs):
    criterion_type = OneOfClasses
    usual_metrics = ("macro_f1", "accuracy")
