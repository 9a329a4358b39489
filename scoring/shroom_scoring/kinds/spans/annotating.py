"""Marking hallucinated characters."""

import numpy as np

from shroom_scoring.datasets import Fields
from shroom_scoring.kinds.annotating import Marks, Scheme, Vote
from shroom_scoring.kinds.spans.labels import HARD, marked


class SpansScheme(Scheme):
    unit = "character"

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        return {name: {HARD: spans} for name, spans in gold.get("annotations", {}).items()}

    def marks(self, vote: Vote, size: int) -> Marks:
        return marked(vote, size).astype(np.int8)

    def gold_marks(self, gold: Fields, size: int) -> Marks:
        return self.marks(gold, size)
