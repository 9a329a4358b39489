"""Marking words as intrinsic or extrinsic hallucinations."""

import numpy as np

from shroom_scoring.datasets import Fields
from shroom_scoring.kinds.annotating import Marks, Scheme, Vote
from shroom_scoring.kinds.words.reading import TYPES


class WordsScheme(Scheme):
    unit = "word"
    classes = TYPES

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        return dict(gold.get("votes", {}))

    def marks(self, vote: Vote, size: int) -> Marks:
        marks = np.zeros(size, dtype=np.int8)
        for bit, name in enumerate(TYPES):
            marks |= np.array(vote.get(name, 0), dtype=np.int8) << bit
        return marks

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        return self.marks(gold, size)
