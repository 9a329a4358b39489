"""Marking hallucinated characters. A vote has `hard_labels`."""

import json
from collections.abc import Mapping

import numpy as np
import regex

from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.schemes import MarkingScheme, Marks, Piece, Sheet, Vote, has_class
from shroom_scoring.kinds.spans.labels import (
    HARD,
    OUTPUT,
    SOFT,
    SpanForm,
    marked,
    outside,
    placed,
    runs,
)
from shroom_scoring.metrics.characters import class_of, summed

_JOINS_A_WORD = regex.compile(r"(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])\w")
"""Matches a character that is marked with its word. Scripts without spaces are left out."""

_GUIDELINES = """\
You see a question and a language model's answer. Mark the parts of the answer that are \
**hallucinated**: false, or supported by nothing.

Mark the fewest characters that would have to change for the answer to be right: a wrong year or \
name, not its whole sentence. Poor wording is no hallucination.

Skip an item only if you can't judge it.
"""


class SpansScheme(MarkingScheme):
    unit = "character"
    guidelines = _GUIDELINES
    other_vote_fields = (HARD,)
    vote_format = (
        "A label is a list of [start, end] pairs, counted in characters from 0 and without the "
        "end, such as [[4, 9]]. It is [] if nothing is hallucinated."
    )

    def __init__(self, form: SpanForm) -> None:
        self.form = form

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        return {name: {HARD: spans} for name, spans in gold.get("annotations", {}).items()}

    def marks(self, vote: Vote, size: int) -> Marks:
        return marked(vote, size).astype(np.int8)

    def vote(self, marks: Marks) -> Vote:
        return {HARD: [[start, end] for start, end, _ in runs(marks.tolist())]}

    def units(self, inputs: Fields) -> list[str]:
        return list(inputs[OUTPUT])

    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        counts = np.sum([marked(vote, size) for vote in votes.values()], axis=0)
        majority = self.vote(2 * counts > len(votes))
        soft = [[start, end, n / len(votes)] for start, end, n in runs(counts.tolist())]
        if not self.form.has_probabilities:
            soft = [[start, end, 1.0] for start, end in majority[HARD]]
        return majority | {
            SOFT: soft,
            "length": size,
            "annotations": {name: vote[HARD] for name, vote in votes.items()},
        }

    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        """Cut the answer into grapheme clusters, so that no mark parts a vowel from its letter."""
        pieces, word, was_joining = [], 0, False
        for cluster in regex.findall(r"\X", inputs[OUTPUT]):
            joins = bool(_JOINS_A_WORD.match(cluster))
            if not (joins and was_joining):
                word += 1
            pieces.append(Piece(cluster, len(cluster), None if cluster.isspace() else word))
            was_joining = joins
        texts = {"Question": inputs.get("model_input", "")}
        if inputs.get("source"):
            texts["Source"] = inputs["source"]
        return Sheet(texts, "Answer", pieces, language=self.language(inputs))

    def language(self, inputs: Fields) -> str:
        return str(inputs.get("lang", "").lower())

    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        field = row.table.find("label", HARD) or "label"
        vote = self.form.read_vote(row, field, row.get(field))
        if vote is None:
            return None
        text, size = inputs[OUTPUT], len(inputs[OUTPUT])
        spans = placed(vote, text, warn=row.warn, fault=row.fault, misfit=row.fault)[HARD]
        if fault := next(outside(spans, size, text), None):
            if not all(0 <= start < min(end, size) for start, end, *_ in spans):
                row.fault("span-outside", "Rows with a span outside the text", fault)
                return None
            row.warn("span-outside", "Rows with a span that was cut at the text's end", fault)
        return self.vote(self.marks({HARD: spans}, size))

    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        return [json.dumps(self.form.written_vote(vote[HARD]), ensure_ascii=False)]


class ClassesScheme(SpansScheme):
    """An annotator gives a character at most one class. A span is `[start, end, class]`."""

    def __init__(self, form: SpanForm) -> None:
        super().__init__(form)
        self.classes = form.classes
        listed = "".join(f"- {name}\n" for name in self.classes)
        self.guidelines += f"\nGive each part one of these classes:\n\n{listed}"
        example = json.dumps(form.written_vote([[4, 9, self.classes[0]]]), ensure_ascii=False)
        self.vote_format = (
            "A label is a list of spans, counted in characters from 0 and without the end, such "
            f"as {example}. It is [] if nothing is hallucinated."
        )

    @property
    def pens(self) -> list[tuple[str, str]]:
        """Classes are numbered, as several may start with one letter."""
        return [(name, str(number)) for number, name in enumerate(self.classes, start=1)]

    @property
    def digit_marks(self) -> list[int]:
        return [0, *(1 << bit for bit in range(len(self.classes)))]

    def marks(self, vote: Vote, size: int) -> Marks:
        marks = np.zeros(size, dtype=np.int8)
        for start, end, name in vote[HARD]:
            marks[start:end] = 1 << self.classes.index(name)
        return marks

    def vote(self, marks: Marks) -> Vote:
        names = dict(zip(self.digit_marks[1:], self.classes, strict=True))
        return {HARD: [[start, end, names[mark]] for start, end, mark in runs(marks.tolist())]}

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        """Give each marked character the class with most votes."""
        shares = [
            summed((span for span in gold[SOFT] if class_of(span) == name), size)
            for name in self.classes
        ]
        return np.where(marked(gold, size), 1 << np.argmax(shares, axis=0), 0).astype(np.int8)

    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        """Give each class its share of votes. A task without probabilities has only the winners."""
        marks = np.array([self.marks(vote, size) for vote in votes.values()])
        is_marked = 2 * np.count_nonzero(marks, axis=0) > len(votes)
        gold: Fields = {
            HARD: [[start, end] for start, end, _ in runs(is_marked.tolist())],
            SOFT: [
                [start, end, count / len(votes), name]
                for bit, name in enumerate(self.classes)
                for start, end, count in runs(has_class(marks, bit).sum(axis=0).tolist())
            ],
            "length": size,
            "annotations": {name: vote[HARD] for name, vote in votes.items()},
        }
        if not self.form.has_probabilities:
            winners = self.vote(self.gold_marks(gold, size))[HARD]
            gold[SOFT] = [[start, end, 1.0, name] for start, end, name in winners]
        return gold
