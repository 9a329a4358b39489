"""How a kind is annotated: what annotators see, and how their votes become gold."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import refusal

Vote = Fields
"""One annotator's judgement of one datapoint, as JSON."""
Marks = NDArray[np.int8]
"""For each unit of a datapoint, a bit for each class that it was given. 0 is a clean unit."""
MOST_CLASSES = 7
"""How many classes fit into `Marks`."""


def has_class(marks: NDArray[Any], bit: int) -> NDArray[np.bool_]:
    """Return which of the marks include the class at position `bit` of `Scheme.classes`."""
    return np.asarray((marks >> bit) & 1, dtype=bool)


@dataclass(frozen=True)
class Question:
    """A question that an annotator answers about a whole output."""

    name: str
    """Its name in the page's form."""
    text: str
    field: str
    """Where a vote keeps the answer."""
    options: Mapping[str, Any]
    """What the vote keeps for each answer that can be picked. Empty if it asks for a number."""
    limits: tuple[float, ...] = ()
    """The lowest and highest number that it takes."""

    @property
    def keys(self) -> list[tuple[str, str]]:
        """Each option with the key that picks it: Y and N, or else its number."""
        if list(self.options) == ["yes", "no"]:
            return [(word, word[0]) for word in self.options]
        return [(word, str(number)) for number, word in enumerate(self.options, start=1)]

    def read(self, text: str) -> Any:
        """Return what a vote keeps for an answer in the form, or None if that is no answer."""
        if self.options:
            return self.options.get(text)
        number = to_number(text)
        return number if number is not None and self.limits[0] <= number <= self.limits[1] else None

    def written(self, answer: Any) -> str:
        """Return a vote's answer as the form has it."""
        words = (word for word, kept in self.options.items() if kept == answer)
        return next(words, None) or f"{answer:.15g}"


@dataclass(frozen=True)
class Piece:
    """A stretch of an output."""

    text: str
    units: int = 0
    """How many units the piece covers. A piece with none can't be marked."""
    word: int | None = None
    """The number of the word that the piece belongs to, or None for a space."""


@dataclass(frozen=True)
class Sheet:
    """All that an annotator is shown of a datapoint."""

    texts: Mapping[str, str]
    """What the output is judged against, by title."""
    output_title: str
    output: Sequence[Piece]
    questions: Sequence[Question] = ()
    """The questions to answer. If there are none, the annotator marks the output."""
    topic: str = ""
    language: str = ""

    @property
    def judged(self) -> str:
        """The output without the sentences before and after that are only context."""
        marked = [place for place, piece in enumerate(self.output) if piece.units]
        pieces = self.output[marked[0] : marked[-1] + 1] if marked else self.output
        return "".join(piece.text for piece in pieces)


class Scheme(ABC):
    """How a kind's datapoints are voted on, and how the votes become gold."""

    unit: str
    """What one judgement is about: an item, a word or a character."""
    classes: tuple[str, ...] = ("hallucination",)
    """What a unit can be marked as, in the order of the bits of `Marks`."""
    guidelines: str
    """Markdown for organizers to start from."""
    has_sides: bool = False
    """Whether source and target can be asked about separately."""
    has_fluency: bool = False
    vote_fields: tuple[str, ...] = ("label",)
    """The columns of a table of votes."""
    other_vote_fields: tuple[str, ...] = ()
    """Columns that can stand in for the first of those."""
    vote_format: str
    """What those columns hold, in words."""

    @property
    def required_vote_fields(self) -> tuple[str, ...]:
        return self.vote_fields[:1]

    @abstractmethod
    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        """Return the votes that a datapoint's gold records, by annotator."""

    @abstractmethod
    def marks(self, vote: Vote, size: int) -> Marks:
        """Return a vote's mark for each unit."""

    @abstractmethod
    def gold_marks(self, gold: Fields, size: int) -> Marks:
        """Return the gold's mark for each unit."""

    @abstractmethod
    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        """Build a datapoint's gold, as a file would give it, from one or more untied votes."""

    @abstractmethod
    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        """Build what an annotator is shown. `sides` asks about source and target separately."""

    @abstractmethod
    def read_answers(self, answers: Mapping[str, str], inputs: Fields, *, sides: bool) -> Vote:
        """Turn the answers on a sheet into a vote. Raises `Refused` if they are incomplete."""

    @abstractmethod
    def answers(self, vote: Vote, size: int) -> dict[str, str]:
        """Turn a vote back into the answers on a sheet."""

    @abstractmethod
    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        """Read a vote from a row of a table of votes. Return None after a fault."""

    @abstractmethod
    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        """Return a vote's cells for the columns in `vote_fields`."""

    @abstractmethod
    def describe(self, vote: Vote, inputs: Fields) -> str:
        """Describe a vote in words."""

    def sentences(self, inputs: Fields) -> list[Fields]:
        """Split a datapoint into one for each sentence, if the kind judges sentences."""
        return [inputs]

    def language(self, inputs: Fields) -> str:
        """Return the language that an annotator must be able to read, or "" if none is given."""
        return ""

    def is_fluent(self, gold: Fields) -> bool:
        return True

    def stratum(self, marks: Marks) -> str:
        """Name the group of datapoints with such gold. Dev and test get equal shares of each."""
        return str(marks.any())

    @property
    def flagged_bits(self) -> int:
        """The bits of `Marks` that mean a hallucination. 0 if the task doesn't say which do."""
        return (1 << len(self.classes)) - 1

    def as_compared(self, vote: Vote, size: int) -> list[Any]:
        """Return a vote in a form that is equal for votes that say the same."""
        return list(self.marks(vote, size).tolist())

    def same_label(self, first: Fields, second: Fields, size: int) -> bool:
        """Whether two versions of a datapoint's gold come to the same verdict on every unit."""
        return bool((self.gold_marks(first, size) == self.gold_marks(second, size)).all())

    def is_tied(self, votes: Sequence[Vote], size: int) -> bool:
        """Whether exactly half call some unit a hallucination. One more vote settles that."""
        if not votes or len(votes) % 2:
            return False
        flagged = np.count_nonzero([self.marks(vote, size) for vote in votes], axis=0)
        return bool((2 * flagged == len(votes)).any())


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
