"""What the rest of the system may know about how a kind of task is annotated."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.datasets import Fields

Vote = Fields
"""One annotator's judgement of one datapoint, as JSON."""
Marks = NDArray[np.int8]
"""For each unit of a datapoint, a bit for each class that it was given. 0 is a clean unit."""


class Scheme(ABC):
    """How a kind's datapoints are voted on, and how the votes become gold."""

    unit: str
    """What one judgement is about: an item, a word or a character."""
    classes: tuple[str, ...] = ("hallucination",)
    """What a unit can be marked as, in the order of the bits of `Marks`."""

    @abstractmethod
    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        """The votes that a datapoint's gold records, by annotator."""

    @abstractmethod
    def marks(self, vote: Vote, size: int) -> Marks:
        """A vote, unit by unit."""

    @abstractmethod
    def gold_marks(self, gold: Fields, size: int) -> Marks:
        """A datapoint's gold, unit by unit."""
