"""What a type of answer must define, and how its labels and predictions are stored.

A datapoint's gold has a *label* for each criterion, by name, under `CRITERIA`:

    {"answer": true, "votes": [true, true, false], "given": {"values": ["contra"], "votes": [...]}}

`answer` and `votes` are what is scored. `given` holds the file's own values, for downloads. A type
of answer may add keys of its own. A prediction maps each criterion's name to a `Prediction`.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from shroom_scoring.files.cells import converted, is_blank, storable_text, to_list, to_structure
from shroom_scoring.files.rows import RowReader, locate
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.criteria import Criterion, Value, votes_by_annotator
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.task import Task
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings, quote

CRITERIA, FLAGS, GIVEN = "criteria", "flags", "given"

Answer = Any
"""True or false, a class or a number, as the type of answer has it."""
Prediction = Sequence[Any]
"""An answer, followed by its probability in the form that the type of answer has."""


class CellReader(NamedTuple):
    """How to read one column. `convert` returns None for a cell that isn't what is `expected`."""

    convert: Callable[[object], Any]
    expected: str


class PickedFields(NamedTuple):
    """The fields of a predictions file that hold a criterion's answer and its probability."""

    labels: tuple[str, ...]
    probability: str | None


@dataclass(frozen=True, kw_only=True)
class OutputCriterion(Criterion, ABC):
    """A criterion that a whole output has one answer to. Each type of answer is a subclass."""

    def faults(self) -> Iterator[str]:
        if len(self.field) > 1:
            yield "field: Only a criterion with yes and no can have several columns."

    # Values

    @property
    @abstractmethod
    def expected(self) -> str:
        """What a cell must be, to end the sentence "It is not"."""

    @property
    @abstractmethod
    def options(self) -> Mapping[str, Answer]:
        """Each answer that can be picked, by its word. Empty if the answer is a number."""

    @property
    def limits(self) -> tuple[float, ...]:
        """The lowest and highest answer, if it is a number in a range."""
        return ()

    @property
    @abstractmethod
    def marks(self) -> Mapping[str, bool]:
        """The marks by which annotators' agreement is counted, and which mean a hallucination.

        Without any, the site can't ask for this criterion.
        """

    @abstractmethod
    def marks_of(self, answer: Answer) -> list[bool]:
        """Return whether an answer has each of the `marks`."""

    @abstractmethod
    def read(self, cell: object) -> Answer | None:
        """Return the answer in a cell of the gold, or None if it holds none."""

    def answer_reader(self, column: str) -> Callable[[object], Answer | None]:
        """Return a function that reads the answers in a column of a table of votes."""
        return self.read

    @abstractmethod
    def own_value(self, cell: Any) -> Value:
        """Return a cell that `read` took as downloads give it back."""

    def written(self, answer: Answer) -> Value:
        """Return an answer as the task's files have it."""
        value: Value = answer
        return value

    def word(self, answer: Answer) -> str:
        """Return an answer as pages show it."""
        return str(answer)

    def verdict(self, answer: Answer) -> str:
        """Return an answer so that it can stand alone, such as "Factual mistakes: yes"."""
        return f"{self.heading}: {self.word(answer)}"

    # Votes

    def vote_cells(self, cell: object) -> list[Any] | None:
        """Return the votes in a list or by annotator, without nulls, or None for another cell."""
        given = to_structure(cell)
        named = votes_by_annotator(given)
        listed = to_list(given) if named is None else named.values()
        if listed is None:
            return None
        return [each for each in listed if isinstance(each, str) or not is_blank(each)]

    def read_votes(self, cell: object) -> list[Answer] | None:
        """Read a cell of votes, or return None unless each of them is an answer."""
        cells = self.vote_cells(cell)
        votes = [None] if cells is None else list(map(self.read, cells))
        return None if None in votes else votes

    @abstractmethod
    def settle(self, votes: Sequence[Answer]) -> Answer | None:
        """Return the answer that some votes come to, or None for a tie."""

    def label_from_votes(self, votes: list[Answer]) -> Fields:
        return {"answer": self.settle(votes), "votes": votes}

    # Gold

    @property
    def probability_column(self) -> str:
        """The one column that holds its probability, or "" if this type of answer has none."""
        return ""

    @property
    def stand_in(self) -> Self | None:
        """The criterion whose columns and values files have where this one's values are unknown."""
        return None

    def gold_readers(self) -> dict[str, CellReader]:
        """Return how to read each column that may hold a part of its gold."""
        answers = dict.fromkeys((self.column, *self.field), CellReader(self.read, self.expected))
        return {self.votes: CellReader(self.read_votes, "a list of labels"), **answers}

    def label_from_cells(self, row: RowReader, cells: Fields) -> Fields:
        """Make a label from a row's converted cells, by column, leaving out the blank ones."""
        votes = cells.get(self.votes, [])
        settled = self.settle(votes) if votes else None
        return self._checked_label(row, cells.get(self.column), votes, settled, bool(votes))

    def _checked_label(
        self,
        row: RowReader,
        answer: Answer | None,
        votes: list[Answer],
        settled: Answer | None,
        has_evidence: bool,
    ) -> Fields:
        """Take the answer from the votes where it is absent, and check it where it isn't."""
        if answer is None and not has_evidence:
            text = f"Rows without a label in {quote(self.column)}, in a labelled file"
            row.fault("no-gold", text)
            return {}
        if len(votes) < self.usual_votes:
            how_many = f"fewer than {self.usual_votes}" if votes else "no"
            row.warn("few-votes", f"Rows with {how_many} votes")
        if answer is None and settled is None:
            row.fault("tie", "Rows with a tied vote and no label to settle it")
        elif None not in (answer, settled) and not self._agrees(answer, settled):
            basis = "the votes" if votes else quote(self.probability_column)
            row.fault("contradiction", f"Rows whose {quote(self.column)} contradicts {basis}")
        label = {"answer": settled if answer is None else answer}
        return label | {"votes": votes} if votes else label

    def _agrees(self, answer: Answer, settled: Answer) -> bool:
        return bool(answer == settled)

    def answers_by_column(self, label: Fields) -> Fields:
        return {self.column: label["answer"]}

    def export(self, label: Fields, *, as_numbers: bool = False) -> Fields:
        """Return a label in the task's columns, with the file's own values where it had any.

        `as_numbers` asks for 1 and 0, from a type of answer that can be written so.
        """
        given = self._still_valid(label)
        if not given and self.stand_in:
            return self.stand_in.export(label | {"columns": {}, GIVEN: {}})
        row: Fields = {}
        if self.votes and "votes" in label:
            row[self.votes] = given.get("votes") or list(map(self.written, label["votes"]))
        answers = self.answers_by_column(label)
        if "values" in given:
            return row | dict(zip(answers, given["values"], strict=True))
        if self.stand_in:  # the file had only votes, and any value in the column would be a guess
            return row
        return row | {column: self.written(answer) for column, answer in answers.items()}

    def _still_valid(self, label: Fields) -> Fields:
        """Return the file's own values, unless the task has since given them another meaning."""
        given: Fields = label.get(GIVEN, {})
        answers = {
            "values": list(self.answers_by_column(label).values()),
            "votes": label.get("votes"),
        }
        is_valid = all(list(map(self.read, cells)) == answers[key] for key, cells in given.items())
        return given if is_valid else {}

    # Predictions

    @abstractmethod
    def read_predictions(
        self, table: Table, fields: PickedFields, findings: Findings
    ) -> list[Prediction | None]:
        """Read each row's prediction. A faulty row gives None."""

    @abstractmethod
    def prediction_cells(self, prediction: Prediction, *, with_probability: bool) -> Fields:
        """Return a prediction as a file has it."""

    @abstractmethod
    def from_suspicion(self, is_flagged: bool, probability: float) -> Prediction:
        """Return the prediction of a detector, which says only how likely a hallucination is."""

    @abstractmethod
    def most_usual(self, answers: Sequence[Answer]) -> Prediction:
        """Return the best prediction for someone who knows only these answers of the gold."""

    @abstractmethod
    def guess(self, chance: random.Random) -> Prediction:
        """Return a prediction that is drawn evenly from all that are possible."""

    # Scores and analysis

    @abstractmethod
    def pairing(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Pairing:
        """Return the arrays that metrics are computed on."""

    @abstractmethod
    def judge(self, labels: Sequence[Fields], predictions: Sequence[Prediction]) -> Judged:
        """Line up labels and predictions by whether they point to a hallucination."""

    @abstractmethod
    def suspicions(self, labels: Sequence[Fields]) -> list[tuple[bool, float]]:
        """Return whether each label points to a hallucination, and how strongly, from 0 to 1."""

    def suspicion(self, label: Fields) -> tuple[bool, float]:
        return self.suspicions([label])[0]


def as_given(cell: Any, listed: Value) -> Value:
    """Keep a cell that means the task's `listed` value, unless only a table's format changed it.

    CSV makes a text of every number, and a spreadsheet makes a float of every whole one.
    """
    if isinstance(cell, str):
        return storable_text(cell.strip()) if isinstance(listed, str) else listed
    value: Value = listed if type(listed) is int and type(cell) is float else cell
    return value


def as_output_criterion(criterion: Criterion) -> OutputCriterion:
    assert isinstance(criterion, OutputCriterion)
    return criterion


def criteria_of(task: Task) -> tuple[OutputCriterion, ...]:
    return tuple(map(as_output_criterion, task.criteria))


def label_of(criterion: Criterion, gold: Fields) -> Fields:
    label: Fields = gold[CRITERIA][criterion.name]
    return label


def agrees_with_votes(share: float, votes: list[bool]) -> bool:
    """Whether a share matches the votes, allowing for rounding to two decimals."""
    return abs(share - sum(votes) / len(votes)) < 0.00501


def has_own_values(gold: Fields) -> bool:
    """Whether a datapoint's gold has the values that its file gave."""
    return any(GIVEN in label for label in gold[CRITERIA].values())


def read_column(
    table: Table, field: str, reader: CellReader, code: str, findings: Findings
) -> list[Any]:
    """Convert a column of predictions. A cell that doesn't convert is a fault, and gives None."""
    cells = table.column(field)
    values = converted(cells, reader.convert)
    for index in (index for index, value in enumerate(values) if value is None):
        text = f"Rows whose {quote(field)} is not {reader.expected}"
        findings.fault(code, text, locate(table, index, quote(cells[index])))
    return values
