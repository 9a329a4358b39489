"""Asking annotators a task's own criteria. A vote has true or false for each, by its name."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.annotating import Marks, Piece, Question, Scheme, Sheet, Vote
from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.binary.schema import FURTHER, HALLUCINATION
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import quote, refusal

if TYPE_CHECKING:
    from shroom_scoring.kinds.binary import Binary

_TEXTS = {"question": "Question", "src": "Source", "tgt": "Target"}


class CriteriaScheme(Scheme):
    """Each criterion is a class of the marks, so votes agree only if they do on all criteria."""

    unit = "item"

    def __init__(self, kind: "Binary") -> None:
        self.kind, self.criteria = kind, kind.criteria
        self.classes = tuple(each.name for each in self.criteria)
        self.vote_fields = self.classes
        self.other_vote_fields = (*self.classes, *(each.column for each in self.criteria))
        questions = "".join(f"- **{_question(each).text}**\n" for each in self.criteria)
        self.guidelines = (
            "You see an output of a model. Answer each question on its own, with yes or no.\n\n"
            f"{questions}\nSkip an item only if you can't judge it.\n"
        )
        self.vote_format = (
            "Each criterion has 1 for yes or 0 for no. The gold's own columns and values work too."
        )

    @property
    def required_vote_fields(self) -> tuple[str, ...]:
        return self.vote_fields

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        """Return no votes unless each criterion has as many, in the same annotators' order."""
        columns = [self.kind.gold_of(each, gold).get("labels", []) for each in self.criteria]
        if len(set(map(len, columns))) > 1:
            return {}
        rows = enumerate(zip(*columns, strict=True))
        return {str(place): self._vote(words) for place, words in rows}

    def _vote(self, words: Sequence[str]) -> Vote:
        return {name: word == HALLUCINATION for name, word in zip(self.classes, words, strict=True)}

    def marks(self, vote: Vote, size: int) -> Marks:
        mark = sum(1 << bit for bit, name in enumerate(self.classes) if vote[name])
        return np.array([mark], dtype=np.int8)

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        words = [self.kind.gold_of(each, gold)["label"] for each in self.criteria]
        return self.marks(self._vote(words), size)

    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        parts = {
            name: schema.gold_from_votes([vote[name] for vote in votes.values()])
            for name in self.classes
        }
        first = parts.pop(self.classes[0])
        return first | {FURTHER: parts} if parts else first

    def is_tied(self, votes: Sequence[Vote], size: int) -> bool:
        """Whether exactly half say yes to some criterion."""
        yeses = (sum(vote[name] for vote in votes) for name in self.classes)
        return bool(votes) and any(2 * count == len(votes) for count in yeses)

    def stratum(self, marks: Marks) -> str:
        return str(marks[0])

    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        task: str = inputs.get("task", "")
        return Sheet(
            texts={title: inputs[field] for field, title in _TEXTS.items() if inputs.get(field)},
            output_title="Output",
            output=[Piece(inputs["hyp"])],
            questions=[_question(each) for each in self.criteria],
            topic=schema.TASKS.get(task, task),
        )

    def read_answers(self, answers: Mapping[str, str], inputs: Fields, *, sides: bool) -> Vote:
        vote = {}
        for criterion in self.criteria:
            question = _question(criterion)
            if answers.get(question.name) not in ("yes", "no"):
                raise refusal("bad-vote", f"Answer this too: {question.text}")
            vote[criterion.name] = answers[question.name] == "yes"
        return vote

    def answers(self, vote: Vote, size: int) -> dict[str, str]:
        return {_question(c).name: "yes" if vote[c.name] else "no" for c in self.criteria}

    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        vote = {}
        for criterion in self.criteria:
            column = row.table.find(criterion.name, criterion.column) or criterion.name
            vote[criterion.name] = criterion.prediction_reader(column)(row.get(column))
            if vote[criterion.name] is None:
                text = f"Rows whose {quote(column)} is not one of {criterion.values}"
                row.fault("bad-vote", text, quote(row.get(column)))
        return None if None in vote.values() else vote

    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        cells = []
        for criterion in self.criteria:
            is_yes = vote[criterion.name]
            is_golds_column = criterion.name in criterion.field
            cells.append(str(criterion.written(is_yes) if is_golds_column else int(is_yes)))
        return cells

    def describe(self, vote: Vote, inputs: Fields) -> str:
        return ", ".join(each.verdict(vote[each.name]) for each in self.criteria)


def _question(criterion: Criterion) -> Question:
    # The prefix keeps its name apart from the form's own fields.
    return Question(f"criterion-{criterion.name}", criterion.question or f"{criterion.heading}?")
