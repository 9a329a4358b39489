"""Marking characters with a task's own classes. A vote's spans are `[start, end, class]`."""

import json
from collections.abc import Mapping

import numpy as np

from shroom_scoring.kinds.annotating import Marks, Vote, has_class
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.spans.annotating import SpansScheme
from shroom_scoring.kinds.spans.labels import SpanForm, marked, runs
from shroom_scoring.metrics.characters import HARD, SOFT, class_of, summed


class ClassesScheme(SpansScheme):
    """An annotator gives a character at most one class."""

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
