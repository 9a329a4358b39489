"""Voting on whole outputs."""

import numpy as np

from shroom_scoring.datasets import Fields
from shroom_scoring.kinds.annotating import Marks, Scheme, Vote
from shroom_scoring.kinds.binary.schema import HALLUCINATION


class BinaryScheme(Scheme):
    unit = "item"

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        votes = enumerate(gold.get("labels", ()))
        return {str(place): {"label": word == HALLUCINATION} for place, word in votes}

    def marks(self, vote: Vote, size: int) -> Marks:
        return np.array([vote["label"]], dtype=np.int8)

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        return self.marks({"label": gold["label"] == HALLUCINATION}, size)
