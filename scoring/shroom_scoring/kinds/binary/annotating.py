"""Asking whether a text entails an output, as SHROOM 2024 did.

A vote has `label`, true for a hallucination, and any of the flags.
"""

from collections.abc import Mapping

import numpy as np

from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.annotating import Marks, Piece, Question, Scheme, Sheet, Vote
from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.binary.schema import FLAGS, HALLUCINATION, label_word
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import quote, refusal

_SIDES = {"src": "source", "tgt": "target"}

_GUIDELINES = """\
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


class EntailmentScheme(Scheme):
    unit = "item"
    guidelines = _GUIDELINES
    has_sides = has_fluency = True
    vote_fields = ("label", *FLAGS)
    vote_format = (
        "A label is “Hallucination” or 1, or else “Not Hallucination” or 0. Optional columns are "
        "“fluent” (1 or 0), and the labels “label_src” and “label_tgt”."
    )

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        votes = enumerate(gold.get("labels", ()))
        return {str(place): {"label": word == HALLUCINATION} for place, word in votes}

    def marks(self, vote: Vote, size: int) -> Marks:
        return np.array([vote["label"]], dtype=np.int8)

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        return self.marks({"label": gold["label"] == HALLUCINATION}, size)

    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        """Build the gold by majority. A flag whose answers are tied is left out."""
        gold = schema.gold_from_votes([vote["label"] for vote in votes.values()])
        for flag in FLAGS:
            given = [vote[flag] for vote in votes.values() if flag in vote]
            if given and (winner := schema.majority(sum(given) / len(given))) is not None:
                gold[flag] = winner
        return gold

    def language(self, inputs: Fields) -> str:
        """Return the source's language if the output is judged against the source alone."""
        return str(inputs.get("src_lang", "")) if _references(inputs) == ["src"] else ""

    def is_fluent(self, gold: Fields) -> bool:
        return bool(gold.get("fluent", True))

    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        shown = _references(inputs)
        if sides and (filled := [side for side in _SIDES if inputs.get(side, "").strip()]):
            shown = filled
            asked = {f"label_{side}": _SIDES[side] for side in shown}
        else:
            asked = {"label": " or the ".join(_SIDES[side] for side in shown)}
        questions = [Question(k, f"Does the {v} entail the output?") for k, v in asked.items()]
        question = {"Question": inputs["question"]} if inputs.get("question") else {}
        task: str = inputs.get("task", "")
        return Sheet(
            texts=question | {_SIDES[side].capitalize(): inputs.get(side, "") for side in shown},
            output_title="Output",
            output=[Piece(inputs["hyp"])],
            questions=[*questions, Question("fluent", "Is the output fluent?")],
            topic=schema.TASKS.get(task, task),
        )

    def read_answers(self, answers: Mapping[str, str], inputs: Fields, *, sides: bool) -> Vote:
        vote = {}
        for question in self.sheet(inputs, sides=sides).questions:
            if answers.get(question.name) not in ("yes", "no"):
                raise refusal("bad-vote", f"Answer this too: {question.text}")
            vote[question.name] = answers[question.name] == _answer_for_true(question.name)
        if "label" not in vote:
            vote["label"] = all(vote[f"label_{side}"] for side in _references(inputs))
        return vote

    def answers(self, vote: Vote, size: int) -> dict[str, str]:
        answers = {}
        for name, value in vote.items():
            is_yes = value if name == "fluent" else not value  # "yes" means entailed
            answers[name] = "yes" if is_yes else "no"
        return answers

    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        vote = {}
        for field in self.vote_fields:
            if is_blank(cell := row.get(field)):
                continue
            read = schema.to_flag if field == "fluent" else schema.to_label
            if (value := read(cell)) is None:
                wanted = "1 or 0" if field == "fluent" else "a label"
                row.fault("bad-vote", f'Rows whose "{field}" is not {wanted}', quote(cell))
                return None
            if field == "label" and plain_name(str(cell)) in ("yes", "no"):
                text = 'The label "yes" was read as a hallucination, and "no" as none.'
                row.findings.warn("yes-or-no", text)
            vote[field] = value
        return vote

    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        cells = {k: str(int(v)) if k == "fluent" else label_word(v) for k, v in vote.items()}
        return [cells.get(field, "") for field in self.vote_fields]

    def describe(self, vote: Vote, inputs: Fields) -> str:
        label = label_word(vote["label"])
        return label if self.is_fluent(vote) else f"{label}, not fluent"


def _references(inputs: Fields) -> list[str]:
    side = schema.reference(inputs)
    return list(_SIDES) if side == "either" else [side]


def _answer_for_true(name: str) -> str:
    """Return the answer that makes a field true. A label is true if the output isn't entailed."""
    return "yes" if name == "fluent" else "no"
