"""What the rest of the system may know about how a kind of task is annotated."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.datapoints import Fields

Vote = Fields
"""One annotator's judgement of one datapoint, as JSON."""
Marks = NDArray[np.int8]
"""For each unit of a datapoint, a bit for each class that it was given. 0 is a clean unit."""


@dataclass(frozen=True)
class Question:
    """It is answered with yes or no."""

    name: str
    text: str


@dataclass(frozen=True)
class Piece:
    """A stretch of an output."""

    text: str
    units: int = 0
    """How many units marking it marks. With none, it can't be marked."""
    word: int | None = None
    """The pieces of one word have the same number, and spaces have none."""


@dataclass(frozen=True)
class Sheet:
    """All that an annotator is shown of a datapoint."""

    texts: Mapping[str, str]
    """What the output is judged against, by title."""
    output_title: str
    output: Sequence[Piece]
    questions: Sequence[Question] = ()
    """With none, the annotator marks the output."""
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
    """Columns that can stand in for `label`."""
    vote_format: str
    """What those columns hold, in words."""

    @abstractmethod
    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        """The votes that a datapoint's gold records, by annotator."""

    @abstractmethod
    def marks(self, vote: Vote, size: int) -> Marks:
        """A vote, unit by unit."""

    @abstractmethod
    def gold_marks(self, gold: Fields, size: int) -> Marks:
        """A datapoint's gold, unit by unit."""

    @abstractmethod
    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        """As the kind reads it from a file. There is at least one vote, and no tie."""

    @abstractmethod
    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        """With `sides`, source and target are asked about separately."""

    @abstractmethod
    def read_answers(self, answers: Mapping[str, str], inputs: Fields, *, sides: bool) -> Vote:
        """The vote that a filled-in sheet means. Raises `Refused` if it is incomplete."""

    @abstractmethod
    def answers(self, vote: Vote, size: int) -> dict[str, str]:
        """A vote as the answers on a sheet."""

    @abstractmethod
    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        """From a row of a table of votes. None after a fault."""

    @abstractmethod
    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        """A vote under the columns of `vote_fields`."""

    @abstractmethod
    def describe(self, vote: Vote, inputs: Fields) -> str:
        """A vote in words."""

    def sentences(self, inputs: Fields) -> list[Fields]:
        """The datapoints that judge one sentence each, where the kind has such."""
        return [inputs]

    def language(self, inputs: Fields) -> str:
        """What an annotator must be able to read, where the datapoint says so."""
        return ""

    def is_fluent(self, gold: Fields) -> bool:
        return True

    def is_tied(self, votes: Sequence[Vote], size: int) -> bool:
        """Whether exactly half call some unit a hallucination. One more vote settles that."""
        if not votes or len(votes) % 2:
            return False
        flagged = np.count_nonzero([self.marks(vote, size) for vote in votes], axis=0)
        return bool((2 * flagged == len(votes)).any())
