"""Asking annotators a task's criteria. A vote has each criterion's answer, by its name.

A task with one criterion and a label against each side is asked as SHROOM 2024 was: does the
reference entail the output, and is the output fluent? Its votes may also have the flags.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.outputs.criteria import (
    CRITERIA,
    FLAGS,
    CellReader,
    OutputCriterion,
    label_of,
)
from shroom_scoring.kinds.outputs.gold import FLAG_READERS
from shroom_scoring.kinds.outputs.inputs import TASKS, reference
from shroom_scoring.kinds.schemes import Marks, Piece, Question, Scheme, Sheet, Vote
from shroom_scoring.problems import quote, refusal

_TEXTS = {"question": "Question", "src": "Source", "tgt": "Target"}
_ENTAILS = {"yes": False, "no": True}
"""An output that is entailed is no hallucination."""
_FLUENCY = Question("fluent", "Is the output fluent?", "fluent", {"yes": True, "no": False})

_ENTAILMENT_GUIDELINES = """\
You see an output of a text generation model, and the text to judge it against.

**Does that text entail the output?** Answer *yes* if everything that the output states follows \
from it. Answer *no* if the output adds to it or contradicts it: that is a hallucination.

- Judge by the text shown, not by what is true in the world.
- Other wording is fine, and so is leaving things out.
- Where both a source and a target are shown under one question, support from either is enough.

**Is the output fluent?** Answer *no* if it is ungrammatical, broken off or repeats itself. Judge \
this apart from the first question.

Skip an item only if you can't judge it.
"""


class OutputScheme(Scheme):
    """How annotators vote on whole outputs. Two votes agree only if they do on every criterion."""

    unit = "item"

    def __init__(self, criteria: Sequence[OutputCriterion], *, asks_entailment: bool) -> None:
        self.criteria, self.names = criteria, tuple(each.name for each in criteria)
        self.has_sides = self.has_fluency = asks_entailment
        self.flags = tuple(FLAG_READERS) if asks_entailment else ()
        self.vote_fields = (*self.names, *self.flags)
        self.other_vote_fields = (*self.names, *(each.column for each in criteria))
        self.vote_format = (
            "Each criterion has 1 for yes or 0 for no. The gold's own columns and values work too."
            if all(list(each.options) == ["yes", "no"] for each in criteria)
            else " ".join(f"“{each.name}” is {each.expected}." for each in criteria)
        )
        if asks_entailment:
            self.guidelines = _ENTAILMENT_GUIDELINES
            self.vote_format += (
                " Yes is a hallucination. Optional columns are “fluent” (1 or 0), and the labels "
                "“label_src” and “label_tgt”."
            )
        else:
            self.classes = tuple(
                name if name == each.name or len(criteria) == 1 else f"{each.name}_{name}"
                for each in criteria
                for name in each.marks
            )
            questions = "".join(f"- **{_question(each).text}**\n" for each in criteria)
            self.guidelines = (
                "You see an output of a model. Answer each question on its own.\n\n"
                f"{questions}\nSkip an item only if you can't judge it.\n"
            )

    @property
    def required_vote_fields(self) -> tuple[str, ...]:
        return self.names

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        """Return no votes unless each criterion has as many, in the same annotators' order."""
        columns = [label_of(each, gold).get("votes", []) for each in self.criteria]
        if len(set(map(len, columns))) > 1:
            return {}
        rows = enumerate(zip(*columns, strict=True))
        return {str(place): dict(zip(self.names, row, strict=True)) for place, row in rows}

    def marks(self, vote: Vote, size: int) -> Marks:
        bits = (has for each in self.criteria for has in each.marks_of(vote[each.name]))
        return np.array([_as_bits(bits)], dtype=np.int8)

    @property
    def flagged_bits(self) -> int:
        return _as_bits(flagged for each in self.criteria for flagged in each.marks.values())

    def as_compared(self, vote: Vote, size: int) -> list[Any]:
        """Add any ratings, as their marks tell only the half of the range."""
        ratings = [vote[each.name] for each in self.criteria if not each.options]
        return super().as_compared(vote, size) + ratings

    def same_label(self, first: Fields, second: Fields, size: int) -> bool:
        return all(
            label_of(c, first)["answer"] == label_of(c, second)["answer"] for c in self.criteria
        )

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        return self.marks({c.name: label_of(c, gold)["answer"] for c in self.criteria}, size)

    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        """Build the gold from the votes. A flag whose answers are tied is left out."""
        cast = list(votes.values())
        labels = {
            c.name: c.label_from_votes([vote[c.name] for vote in cast]) for c in self.criteria
        }
        flags = {}
        for flag in self.flags:
            given = [vote[flag] for vote in cast if flag in vote]
            if 2 * sum(given) != len(given):
                flags[flag] = 2 * sum(given) > len(given)
        return {CRITERIA: labels, FLAGS: flags} if flags else {CRITERIA: labels}

    def is_tied(self, votes: Sequence[Vote], size: int) -> bool:
        return bool(votes) and any(
            each.settle([vote[each.name] for vote in votes]) is None for each in self.criteria
        )

    def stratum(self, marks: Marks) -> str:
        return super().stratum(marks) if self.has_sides else str(marks[0])

    def language(self, inputs: Fields) -> str:
        """Return the source's language if the output is judged against the source alone."""
        is_needed = self.has_sides and _references(inputs) == ["src"]
        return str(inputs.get("src_lang", "")) if is_needed else ""

    def is_fluent(self, gold: Fields) -> bool:
        return not self.has_fluency or bool(gold.get(FLAGS, {}).get("fluent", True))

    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        shown = [field for field in _TEXTS if inputs.get(field)]
        questions = [_question(each) for each in self.criteria]
        if self.has_sides:
            filled = [side for side in ("src", "tgt") if inputs.get(side, "").strip()]
            if sides and filled:
                asked = {f"label_{side}": [side] for side in filled}
            else:
                asked = {self.names[0]: _references(inputs)}
            questions = [*(_entailment(*each) for each in asked.items()), _FLUENCY]
            shown = [f for f in shown if f == "question"] + [s for g in asked.values() for s in g]
        task: str = inputs.get("task", "")
        return Sheet(
            texts={_TEXTS[field]: inputs.get(field, "") for field in shown},
            output_title="Output",
            output=[Piece(inputs["hyp"])],
            questions=questions,
            topic=TASKS.get(task, task),
        )

    def read_answers(self, answers: Mapping[str, str], inputs: Fields, *, sides: bool) -> Vote:
        vote = {}
        for question in self.sheet(inputs, sides=sides).questions:
            vote[question.field] = question.read(answers.get(question.name, ""))
            if vote[question.field] is None:
                raise refusal("bad-vote", f"Answer this too: {question.text}")
        if self.names[0] not in vote:
            vote[self.names[0]] = all(vote[f"label_{side}"] for side in _references(inputs))
        return vote

    def answers(self, vote: Vote, size: int) -> dict[str, str]:
        questions = [_question(each) for each in self.criteria]
        if self.has_sides:
            questions = [_FLUENCY if f == "fluent" else _entailment(f, []) for f in vote]
        return {each.name: each.written(vote[each.field]) for each in questions}

    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        readers = {}
        for each in self.criteria:
            column = row.table.find(each.name, each.column) or each.name
            readers[each.name] = column, CellReader(each.answer_reader(column), each.expected)
            if self.has_sides and plain_name(str(row.get(column))) in _ENTAILS:
                text = 'The label "yes" was read as a hallucination, and "no" as none.'
                row.findings.warn("yes-or-no", text)
        readers |= {f: (f, FLAG_READERS[f]) for f in self.flags if not is_blank(row.get(f))}
        vote = {}
        for field, (column, reader) in readers.items():
            vote[field] = reader.convert(row.get(column))
            if vote[field] is None:
                text = f"Rows whose {quote(column)} is not {reader.expected}"
                row.fault("bad-vote", text, quote(row.get(column)))
        return None if None in vote.values() else vote

    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        cells = {each.name: _vote_cell(each, vote[each.name]) for each in self.criteria}
        for flag in vote.keys() & self.flags:
            is_label = flag != _FLUENCY.field
            cells[flag] = self.criteria[0].written(vote[flag]) if is_label else int(vote[flag])
        return [str(cells.get(field, "")) for field in self.vote_fields]

    def describe(self, vote: Vote, inputs: Fields) -> str:
        verdicts = [each.verdict(vote[each.name]) for each in self.criteria]
        is_disfluent = self.has_fluency and not vote.get("fluent", True)
        return ", ".join([*verdicts, "not fluent"] if is_disfluent else verdicts)


def _as_bits(flags: Iterable[bool]) -> int:
    return sum(1 << bit for bit, is_set in enumerate(flags) if is_set)


def _vote_cell(criterion: OutputCriterion, answer: object) -> object:
    """Write an answer in the task's own values if its name is the gold's column, else plainly."""
    if criterion.name in criterion.field or not isinstance(answer, bool):
        return criterion.written(answer)
    return int(answer)


def _question(criterion: OutputCriterion) -> Question:
    text = criterion.question or f"{criterion.heading}?"
    if criterion.limits:
        text += f" Give {criterion.expected}."
    # The prefix keeps its name apart from the form's own fields.
    return Question(
        f"criterion-{criterion.name}", text, criterion.name, criterion.options, criterion.limits
    )


def _entailment(field: str, sides: Sequence[str]) -> Question:
    against = " or the ".join(_TEXTS[side].lower() for side in sides)
    name = field if field in FLAG_READERS else "label"
    return Question(name, f"Does the {against} entail the output?", field, _ENTAILS)


def _references(inputs: Fields) -> list[str]:
    side = reference(inputs)
    return ["src", "tgt"] if side == "either" else [side]
