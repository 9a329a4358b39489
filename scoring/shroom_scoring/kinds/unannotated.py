"""The scheme of a kind that doesn't say how to vote on its datapoints."""

from collections.abc import Mapping
from typing import NoReturn

import numpy as np

from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.annotating import MOST_CLASSES, Marks, Scheme, Vote
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import refusal


class Unannotated(Scheme):
    """Its gold has no votes and no marks, and any attempt to annotate is refused."""

    unit = "item"
    classes = ()
    guidelines = vote_format = (
        "This task can't be annotated on the site, which takes a built-in kind with at most "
        f"{MOST_CLASSES} criteria or classes."
    )

    def _refuse(self) -> NoReturn:
        raise refusal("wrong-kind", self.guidelines)

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        return {}

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        return np.zeros(size, dtype=np.int8)

    def marks(self, vote: Vote, size: int) -> NoReturn:
        self._refuse()

    def gold(self, votes: Mapping[str, Vote], size: int) -> NoReturn:
        self._refuse()

    def sheet(self, inputs: Fields, *, sides: bool) -> NoReturn:
        self._refuse()

    def read_answers(self, answers: Mapping[str, str], inputs: Fields, *, sides: bool) -> NoReturn:
        self._refuse()

    def answers(self, vote: Vote, size: int) -> NoReturn:
        self._refuse()

    def read_vote(self, row: RowReader, inputs: Fields) -> NoReturn:
        self._refuse()

    def vote_cells(self, vote: Vote, size: int) -> NoReturn:
        self._refuse()

    def describe(self, vote: Vote, inputs: Fields) -> NoReturn:
        self._refuse()
