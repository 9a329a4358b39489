"""The baselines that read no text, and show what a score is worth."""

import random
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Example, Predicted, Scored
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.outputs.criteria import as_output_criterion
from shroom_scoring.kinds.outputs.folds import Folds
from shroom_worker.detectors.base import Detector, Family, WholeSplitDetector
from shroom_worker.detectors.context import Context


class Majority(WholeSplitDetector):
    name = "majority"
    title = "Most frequent answer"
    summary = "Gives every output the usual answer of the val split."
    family = Family.SIMPLE
    is_recommended = True
    method = (
        "Gives every output the most frequent label, or the mean rating, of the split that it is "
        "fitted on."
    )
    kinds = ("binary", "classes", "ratings")
    needs_fit = True
    is_constant = True
    chunk_size = 2_000

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        assert fit is not None

        criterion, folds = as_output_criterion(target.criterion), Folds.of(target, fit)
        predictions = [criterion.from_suspicion(False, 0.5)] * len(target.examples)
        for kept, held_out in folds.rounds():
            usual = criterion.most_usual([gold["own"] for gold in compress(fit.gold, kept)])
            for place in np.flatnonzero(held_out).tolist():
                predictions[place] = usual
        return Predicted([{"prediction": each} for each in predictions], notes=folds.notes())


class Random(Detector):
    name = "random"
    title = "Random guess"
    summary = "Draws each answer by chance, which any system should beat."
    family = Family.SIMPLE
    is_recommended = True
    method = (
        "Gives each output, or each of its words, a probability drawn evenly from 0 to 1, and "
        "flags those above 0.5. A class or a rating is drawn evenly too. It is never fitted."
    )
    kinds = ("binary", "classes", "ratings", "words", "spans")
    free_options = {"seed": "0"}
    is_constant = True
    chunk_size = 2_000

    def lacks(self, example: Example) -> str:
        """Accept every example, since no text is judged."""
        return ""

    def score(self, examples: Sequence[Example], context: Context) -> list[str]:
        """Return each example's own seed. `predict` draws from it, since only it gets the kind."""
        return [f"{context.options['seed']}:{example.key}" for example in examples]

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        name = target.criterion.name if len(kind.criteria) > 1 else ""
        rows = [
            _guess(kind, target.criterion, example, random.Random(f"{seed}:{name}"))
            for example, seed in zip(target.examples, target.scores, strict=True)
        ]
        return Predicted(rows)


def _guess(
    kind: Kind, criterion: Criterion, example: Example, chance: random.Random
) -> dict[str, Any]:
    if kind.name == "words":
        return {"word_probs": [chance.random() for _ in example.words]}
    if kind.name == "spans":
        spans = [
            {"start": start, "end": end, "prob": chance.random()} for start, end in example.words
        ]
        marked = [[span["start"], span["end"]] for span in spans if span["prob"] > 0.5]
        return {"hard_labels": marked, "soft_labels": spans}
    return {"prediction": as_output_criterion(criterion).guess(chance)}


class Mark(Detector):
    kinds = ("spans",)
    family = Family.SIMPLE
    is_constant = True

    def __init__(self, name: str, title: str, method: str, *, everything: bool) -> None:
        self.name, self.title, self.method, self.everything = name, title, method, everything
        self.is_recommended = everything

    def lacks(self, example: Example) -> str:
        """Accept every example, since no text is read."""
        return ""

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        if self.everything:
            return [{"hard_labels": [[0, len(example.output)]]} for example in examples]
        return [{"hard_labels": []} for _ in examples]


DETECTORS = [
    Majority(),
    Random(),
    Mark("mark-all", "Everything", "Marks every character of every output.", everything=True),
    Mark("mark-none", "Nothing", "Marks nothing.", everything=False),
]
