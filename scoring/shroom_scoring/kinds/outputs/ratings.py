"""The `ratings` kind: each criterion is answered with a number, as in QAGS.

A prediction is a finite number on any scale, and has no probability.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.criteria import Value
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.outputs.criteria import (
    CellReader,
    OutputCriterion,
    PickedFields,
    Prediction,
    read_column,
)
from shroom_scoring.kinds.outputs.kind import Outputs
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings, quote

_DIRECTIONS = ("faithful", "hallucinated")
_ROUNDING = 0.0501
"""A rating may be its votes' mean rounded to one decimal."""


@dataclass(frozen=True, kw_only=True)
class Rating(OutputCriterion):
    range: tuple[float, ...] = ()
    """The lowest and the highest rating of the gold."""
    higher: str = ""
    """What a higher rating means: "faithful" or "hallucinated"."""

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        if self.range and (len(self.range) != 2 or self.range[0] >= self.range[1]):
            yield "range: It needs the lowest rating and then the highest, such as [1, 5]."
        if self.higher and self.higher not in _DIRECTIONS:
            yield f'higher: {quote(self.higher)} is neither "faithful" nor "hallucinated".'

    # Values

    @property
    def expected(self) -> str:
        return "a number from {:g} to {:g}".format(*self.range) if self.range else "a finite number"

    @property
    def options(self) -> Mapping[str, float]:
        return {}

    @property
    def limits(self) -> tuple[float, ...]:
        return self.range

    @property
    def has_sides(self) -> bool:
        return bool(self.higher)

    @property
    def marks(self) -> Mapping[str, bool]:
        """One mark, for the hallucinated half of the range, or else the upper half."""
        return {self.name: self.has_sides} if self.range else {}

    def marks_of(self, answer: float) -> list[bool]:
        return [self.suspicion({"answer": answer})[0]]

    def read(self, cell: object) -> float | None:
        number = to_number(cell)
        if number is None or (self.range and not self.range[0] <= number <= self.range[1]):
            return None
        return number

    def own_value(self, cell: Any) -> Value:
        is_number = isinstance(cell, int | float)
        return cell if is_number else self.written(self.read(cell))

    def written(self, answer: Any) -> Value:
        number = float(answer)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    def word(self, answer: float) -> str:
        return f"{answer:.4g}"

    def settle(self, votes: Sequence[float]) -> float:
        return fmean(votes)

    def _agrees(self, answer: float, settled: float) -> bool:
        return abs(answer - settled) < _ROUNDING

    # Predictions

    def read_predictions(
        self, table: Table, fields: PickedFields, findings: Findings
    ) -> list[Prediction | None]:
        reader = CellReader(to_number, "a finite number")
        numbers = read_column(table, fields.labels[0], reader, "bad-number", findings)
        return [None if number is None else (number, None) for number in numbers]

    def prediction_cells(self, prediction: Prediction, *, with_probability: bool) -> Fields:
        return {self.column: prediction[0]}

    def from_suspicion(self, is_flagged: bool, probability: float) -> Prediction:
        low, high = self.range or (0, 1)
        share = 1 - probability if self.higher == "faithful" else probability
        return round(low + share * (high - low), 12), None

    def most_usual(self, answers: Sequence[float]) -> Prediction:
        return fmean(answers), None

    def guess(self, chance: random.Random) -> Prediction:
        return self.from_suspicion(False, chance.random())

    # Scores and analysis

    def pairing(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Pairing:
        gold = np.array([label["answer"] for label in labels], dtype=float)
        return Pairing(gold, np.array([each[0] for each in predictions], dtype=float))

    def judge(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Judged:
        """Give only the numbers, since a rating on another scale is neither right nor wrong."""
        pairing = self.pairing(labels, predictions)
        nothing = Judged.nothing(len(labels))
        return replace(nothing, gold_answers=pairing.gold, answers=pairing.predictions)

    def suspicions(self, labels: Sequence[Fields]) -> list[tuple[bool, float]]:
        """Place each rating in the range, or else between the lowest and highest of them."""
        ratings = [label["answer"] for label in labels]
        low, high = self.range or (min(ratings, default=0), max(ratings, default=0))
        shares = [(each - low) / (high - low) if high > low else 0.5 for each in ratings]
        if self.higher == "faithful":
            shares = [1 - share for share in shares]
        return [(share > 0.5, share) for share in shares]


class Ratings(Outputs):
    criterion_type = Rating
    usual_metrics = ("spearman", "pearson")
