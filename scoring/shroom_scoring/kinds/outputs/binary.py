"""The `binary` kind: each criterion is answered with yes or no, as in SHROOM 2024.

A label also has the `share` of votes for yes. If the gold has several columns for it, `columns`
has the answer in each. A prediction is 1 or 0, and the probability of yes.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, Self

import numpy as np

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.criteria import Value, value_key
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import warn_if_out_of_range
from shroom_scoring.kinds.outputs.criteria import (
    CRITERIA,
    FLAGS,
    GIVEN,
    CellReader,
    OutputCriterion,
    PickedFields,
    Prediction,
    agrees_with_votes,
    as_given,
    label_of,
    read_column,
)
from shroom_scoring.kinds.outputs.kind import Outputs
from shroom_scoring.metrics.counts import Values
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings, quote

_PLAIN_ANSWERS: dict[object, bool] = {
    **dict.fromkeys((1.0, "yes", "y"), True),
    **dict.fromkeys((0.0, "no", "n"), False),
}


@dataclass(frozen=True, kw_only=True)
class YesOrNo(OutputCriterion):
    yes: tuple[Value, ...] = (1, "yes")
    no: tuple[Value, ...] = (0, "no")
    probability: str = ""

    def faults(self) -> Iterator[str]:
        for key, values in (("yes", self.yes), ("no", self.no)):
            if not values or None in map(value_key, values):
                yield f"{key}: It needs a value, and an empty cell can't be one."
        noes = set(map(value_key, self.no))
        if both := [value for value in self.yes if value_key(value) in noes]:
            yield f'{", ".join(map(quote, both))} is in both "yes" and "no".'

    @property
    def probability_column(self) -> str:
        return self.probability or f"p({self.name})"

    @cached_property
    def gold_columns(self) -> tuple[str, ...]:
        plain = self.stand_in.gold_columns if self.stand_in else ()
        columns = (self.column, *self.field, self.probability_column, self.votes, *plain)
        return tuple(filter(None, columns))

    @property
    def prediction_columns(self) -> tuple[str, ...]:
        plain = self.stand_in.field if self.stand_in else ()
        return (self.name, *self.field, self.probability_column, *plain)

    @property
    def has_votes(self) -> bool:
        return bool(self.votes or self.probability)

    # Values

    @property
    def expected(self) -> str:
        return f"one of {', '.join(map(quote, (*self.yes, *self.no)))}"

    @property
    def options(self) -> Mapping[str, bool]:
        return {"yes": True, "no": False}

    @property
    def marks(self) -> Mapping[str, bool]:
        return {self.name: True}

    def marks_of(self, answer: bool) -> list[bool]:
        return [answer]

    @cached_property
    def _listed(self) -> dict[object, Value]:
        return {value_key(value): value for value in reversed((*self.yes, *self.no))}

    @cached_property
    def _answers(self) -> dict[object, bool]:
        return {value_key(value): value in self.yes for value in (*self.yes, *self.no)}

    def read(self, cell: object) -> bool | None:
        """Return whether a cell says yes, or None if it is in neither `yes` nor `no`."""
        return self._answers.get(value_key(cell))

    def answer_reader(self, column: str) -> Callable[[object], bool | None]:
        """Return a function that reads the predicted answers in a column.

        Beside the task's values, it takes 1 and 0, true and false, and yes and no. The gold's own
        column doesn't take them where they would be ambiguous, as in one called "faithful".
        """
        if self.stand_in and plain_name(column) == plain_name(self.stand_in.column):
            return self.stand_in.answer_reader(column)
        is_golds = plain_name(column) in map(plain_name, self.field)
        is_named_after = plain_name(column) == plain_name(self.name)
        is_plain = self._answers.items() <= _PLAIN_ANSWERS.items()
        if is_named_after and not is_golds:
            answers = self._answers | _PLAIN_ANSWERS
        elif is_golds and not is_named_after and not is_plain:
            answers = self._answers
        else:
            answers = _PLAIN_ANSWERS | self._answers
        return lambda cell: answers.get(value_key(cell))

    def own_value(self, cell: Any) -> Value:
        return as_given(cell, self._listed[value_key(cell)])

    def written(self, answer: bool) -> Value:
        return self.yes[0] if answer else self.no[0]

    @property
    def names_itself(self) -> bool:
        """Whether its values say what they are about, as "Not Hallucination" does and "n" not."""
        return self.heading.casefold() in str(self.yes[0]).casefold()

    def word(self, answer: bool) -> str:
        if self.names_itself:
            return str(self.written(answer))
        return "yes" if answer else "no"

    def verdict(self, answer: bool) -> str:
        return self.word(answer) if self.names_itself else super().verdict(answer)

    @property
    def sides(self) -> tuple[str, str]:
        return self.verdict(True), self.verdict(False)

    # Gold

    def settle(self, votes: Sequence[bool]) -> bool | None:
        return _majority(sum(votes) / len(votes))

    def label_from_votes(self, votes: list[bool]) -> Fields:
        return super().label_from_votes(votes) | {"share": sum(votes) / len(votes)}

    @cached_property
    def stand_in(self) -> Self | None:
        """The plain yes-or-no criterion that writes labels which have no value of their own.

        It is needed only if several different values mean the same answer, since writing the first
        of them for such a label would change the data. Otherwise this is None.
        """
        skipped = 1 if self.names_itself else 0
        meanings = (
            {_PLAIN_ANSWERS.get(key, key) for key in map(value_key, values[skipped:])}
            for values in (self.yes, self.no)
        )
        if all(len(each) < 2 and (not skipped or each <= {True, False}) for each in meanings):
            return None
        column = f"{self.name}_yes_or_no"
        votes = f"{column}_votes" if self.votes else ""
        return replace(self, field=(column,), yes=("yes",), no=("no",), votes=votes)

    def gold_readers(self) -> dict[str, CellReader]:
        share = CellReader(_to_share, "a number from 0 to 1")
        return super().gold_readers() | {self.probability_column: share}

    def label_from_cells(self, row: RowReader, cells: Fields) -> Fields:
        answer, by_column = cells.get(self.column), {}
        if len(self.field) > 1 and answer is None and cells.keys() & set(self.field):
            if blank := [column for column in self.field if column not in cells]:
                text = f"Rows without a label in {quote(blank[0])}, in a labelled file"
                row.fault("no-gold", text)
                return {}
            by_column = {column: cells[column] for column in self.field}
            answer = any(by_column.values())
        votes, share = cells.get(self.votes, []), cells.get(self.probability_column)
        if votes:
            if share is not None and not agrees_with_votes(share, votes):
                text = f"Rows whose {quote(self.probability_column)} contradicts the votes"
                row.fault("contradiction", text, f"{share} for {sum(votes)} of {len(votes)}")
            share = sum(votes) / len(votes)
        settled = None if share is None else _majority(share)
        label = self._checked_label(row, answer, votes, settled, share is not None)
        label["share"] = float(bool(answer)) if share is None else share
        return label | {"columns": by_column} if by_column else label

    def answers_by_column(self, label: Fields) -> Fields:
        return label.get("columns") or super().answers_by_column(label)

    def export(self, label: Fields, *, as_numbers: bool = False) -> Fields:
        if as_numbers:
            row: Fields = replace(self, yes=(1,), no=(0,)).export(label | {GIVEN: {}})
            if self.votes in row:  # the share follows from them
                del row[self.probability_column]
            return row
        row = super().export(label)
        return row | {self.probability_column: label["share"]} if self.has_votes else row

    # Predictions

    def read_predictions(
        self, table: Table, fields: PickedFields, findings: Findings
    ) -> list[Prediction | None]:
        """Read labels and probabilities. Where a file has only one, the other follows from it."""
        readers = {f: CellReader(self.answer_reader(f), self.expected) for f in fields.labels}
        columns = [read_column(table, *each, "bad-label", findings) for each in readers.items()]
        answers = zip(*columns, strict=True)
        labels = (
            columns[0] if len(columns) == 1 else [None if None in a else any(a) for a in answers]
        )
        if fields.probability is None:
            numbers = [None if label is None else float(label) for label in labels]
        else:
            reader = CellReader(to_number, "a finite number")
            numbers = read_column(table, fields.probability, reader, "bad-number", findings)
        if not fields.labels:
            labels = [None if number is None else number > 0.5 for number in numbers]
        rows: list[Prediction | None] = [
            None if label is None or number is None else (int(label), number)
            for label, number in zip(labels, numbers, strict=True)
        ]
        for field in fields.labels:
            self._warn_if_yes_is_no(table, field, findings)
        _warn_of_oddities(table, self, np.array(labels, float), np.array(numbers, float), findings)
        return rows

    def _warn_if_yes_is_no(self, table: Table, field: str, findings: Findings) -> None:
        """Warn where a column with the criterion's name says "yes", and the task reads a no."""
        is_turned = self.answer_reader(field)("yes") is False
        is_named_after = plain_name(field) == plain_name(self.name)
        if is_turned and is_named_after and {"yes", "no"} & {*map(value_key, table.column(field))}:
            yes, no = map(quote, self.sides)
            text = (
                f'In {quote(field)}, "yes" and "no" are the gold\'s own values, so "yes" was read '
                f"as {no}. To be sure, send 1 for {yes}, and otherwise 0."
            )
            findings.warn("yes-or-no", text)

    def prediction_cells(self, prediction: Prediction, *, with_probability: bool) -> Fields:
        answer, probability = prediction
        row: Fields = {self.column: self.written(answer) if len(self.field) == 1 else int(answer)}
        return row | {self.probability_column: probability} if with_probability else row

    def from_suspicion(self, is_flagged: bool, probability: float) -> Prediction:
        return int(is_flagged), probability

    def most_usual(self, answers: Sequence[bool]) -> Prediction:
        is_yes = bool(self.settle(answers))
        return int(is_yes), float(is_yes)

    def guess(self, chance: random.Random) -> Prediction:
        probability = chance.random()
        return int(probability > 0.5), probability

    # Scores and analysis

    def pairing(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Pairing:
        """Give metrics arrays of 1 for yes and 0 for no, or else of shares and probabilities."""
        judged = self.judge(labels, predictions)
        gold, predicted = judged.labels.astype(np.intp), judged.flags.astype(np.intp)
        return Pairing(gold, predicted, judged.shares, judged.probabilities)

    def judge(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Judged:
        return Judged(
            sizes=np.ones(len(labels), dtype=np.intp),
            labels=np.fromiter(map(itemgetter("answer"), labels), bool),
            shares=np.fromiter(map(itemgetter("share"), labels), float),
            flags=np.fromiter(map(itemgetter(0), predictions), bool),
            probabilities=np.fromiter(map(itemgetter(1), predictions), float),
        )

    def suspicions(self, labels: Sequence[Fields]) -> list[tuple[bool, float]]:
        return [(label["answer"], label["share"]) for label in labels]


class Binary(Outputs):
    criterion_type = YesOrNo
    usual_metrics = ("accuracy", "macro_f1")

    def canonical_gold(self, gold: Fields) -> Fields:
        """Spell the gold as a row of SHROOM 2024's files, with further criteria nested in it.

        Signatures and the seeds of resamples come from the hash of this, so it can never change.
        """
        first, *further = self.criteria
        row: Fields = _as_hashed(label_of(first, gold)) | gold.get(FLAGS, {})
        if further:
            row[CRITERIA] = {each.name: _as_hashed(label_of(each, gold)) for each in further}
        return row


def _as_hashed(label: Fields) -> Fields:
    words = ("Not Hallucination", "Hallucination")
    row = {"label": words[label["answer"]], "p(Hallucination)": label["share"]}
    if "votes" in label:
        row["labels"] = [words[vote] for vote in label["votes"]]
    return row | {"columns": label["columns"]} if "columns" in label else row


def _majority(share: float) -> bool | None:
    """Whether more than half the votes are for yes, or None for a tie."""
    return None if share == 0.5 else share > 0.5


def _to_share(value: object) -> float | None:
    share = to_number(value)
    return share if share is not None and 0 <= share <= 1 else None


def _mean(numbers: Values) -> float:
    """Return the mean. Python's floats, unlike NumPy's, overflow without a printed warning."""
    return float(sum(numbers.tolist()) / len(numbers))


def _is_own_confidence(clean: Values, flagged: Values) -> bool:
    """Whether nearly all of the numbers beside either label are from 0.5 to 1.

    A high threshold gives such numbers too, but then those beside a no are the lower ones.
    """
    is_high = (((side >= 0.5) & (side <= 1)).sum() >= 0.95 * len(side) for side in (clean, flagged))
    highest, lowest = clean.max() if len(clean) else 0, flagged.min() if len(flagged) else 1
    return bool(highest > lowest) and all(is_high)


def _warn_of_oddities(
    table: Table, criterion: YesOrNo, labels: Values, numbers: Values, findings: Findings
) -> None:
    """Warn of probabilities that are unlikely to be meant so. A faulty cell is NaN."""
    numbers = np.where(np.isnan(labels), np.nan, numbers)
    for index in np.flatnonzero((numbers < 0) | (numbers > 1)).tolist():
        warn_if_out_of_range(RowReader(table, index, findings), [float(numbers[index])])
    clean, flagged = (numbers[(labels == label) & ~np.isnan(numbers)] for label in (0, 1))
    opposed = int((clean > 0.5).sum() + (flagged < 0.5).sum())
    # A threshold far from 0.5 also gives many opposed rows, but leaves the order right.
    in_order = len(clean) and len(flagged) and _mean(flagged) > _mean(clean)
    if _is_own_confidence(clean, flagged):
        text = (
            "The probabilities look like the confidence in each row's own label, as they are high "
            f"for both answers. They should be high only for {criterion.verdict(True)}, and were "
            "scored as they are."
        )
        findings.warn("own-confidence", text)
    elif 2 * opposed > len(clean) + len(flagged) and not in_order:
        text = (
            f"The probabilities look inverted: {opposed:,} of {len(labels):,} oppose the file's "
            f"own labels. They should be high for {criterion.verdict(True)}, and were scored as "
            "they are."
        )
        findings.warn("inverted", text)
