"""The base class for schemes in which annotators mark parts of a text."""

from abc import abstractmethod
from collections.abc import Mapping
from itertools import groupby

import numpy as np

from shroom_scoring.kinds.annotating import Marks, Scheme, Vote
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import refusal


class MarkingScheme(Scheme):
    """A scheme whose answers are `marks`, a digit for each unit, or `clean` if none is marked."""

    @abstractmethod
    def vote(self, marks: Marks) -> Vote:
        """Turn a mark for each unit into a vote. This is the inverse of `marks`."""

    @abstractmethod
    def units(self, inputs: Fields) -> list[str]:
        """Return the text of each unit, with any space that follows it."""

    @property
    def pens(self) -> list[tuple[str, str]]:
        """Each class with the key that marks it."""
        return [(name, name[0]) for name in self.classes]

    @property
    def digit_marks(self) -> list[int]:
        """The mark that each digit of an answer stands for. A pen's digit is its number."""
        return list(range(2 ** len(self.classes)))

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        return self.marks(gold, size)

    def read_answers(self, answers: Mapping[str, str], inputs: Fields, *, sides: bool) -> Vote:
        size = len(self.units(inputs))
        digits = answers.get("marks") or "0" * size
        if len(digits) != size or set(digits) - set(map(str, range(len(self.digit_marks)))):
            raise refusal("bad-vote", "The marks don't fit the text. Mark it again.")
        marks = np.array(self.digit_marks, dtype=np.int8)[list(map(int, digits))]
        # "Clean" must be chosen, or a key pressed twice would pass the next text as clean.
        if marks.any() == bool(answers.get("clean")):
            raise refusal("bad-vote", "Either mark what is hallucinated, or say that nothing is.")
        return self.vote(marks)

    def answers(self, vote: Vote, size: int) -> dict[str, str]:
        marks = self.marks(vote, size)
        digits = map(self.digit_marks.index, marks.tolist())
        return {"marks": "".join(map(str, digits)), "clean": "" if marks.any() else "yes"}

    def describe(self, vote: Vote, inputs: Fields) -> str:
        units = self.units(inputs)
        parts = []
        for mark, run in groupby(zip(self.marks(vote, len(units)), units, strict=True), _mark):
            names = [name for bit, name in enumerate(self.classes) if mark >> bit & 1]
            if names:
                text = "".join(unit for _, unit in run).strip()
                named = f" ({' and '.join(names)})" if len(self.classes) > 1 else ""
                parts.append(f"“{text}”{named}")
        return ", ".join(parts) or "Nothing marked"


def _mark(pair: tuple[np.int8, str]) -> int:
    return int(pair[0])
