"""Spans on pages, cut up for shading, and the groups of them that analysis scores apart."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np

from shroom_scoring.kinds.analysis import AGREEMENT, Analysis, Numbers, agreement_band
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.display import Display, Facet, shade
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.kinds.spans.labels import OUTPUT, SpanForm, marked, of_class, probabilities
from shroom_scoring.metrics.characters import HARD, SOFT, class_of, covered, reach

EXCERPT_CHARACTERS, EXCERPT_RUNS = 2_000, 100
"""The most of an output that a page of many datapoints shows."""


class SpanDisplay(Display):
    templates = "spans"
    unit = "characters"
    facets = (Facet("task", "Task"), Facet("model_id", "Model"))

    def __init__(self, schema: TaskSchema) -> None:
        super().__init__(schema)
        self.form = SpanForm.of(schema)

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        return self._shown(inputs, gold, prediction, slice(None))

    def excerpt(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        part = _telling_part(len(inputs.get(OUTPUT, "")), gold, prediction)
        return self._shown(inputs, gold, prediction, part)

    def _shown(self, inputs: Fields, gold: Fields | None, prediction: Any, part: slice) -> Fields:
        text, classes = inputs.get(OUTPUT, ""), self.form.classes
        return inputs | {
            "gold": shaded(text, gold, classes, self.form.shares, part) if gold else None,
            "predicted": shaded(text, prediction, classes, part=part) if prediction else None,
        }


def _telling_part(length: int, gold: Fields | None, prediction: Fields | None) -> slice:
    """Return all of a short output, or the part of a long one where the labels first differ."""
    sides = [labels or {HARD: [], SOFT: []} for labels in (gold, prediction)]
    cuts = np.flatnonzero(np.diff([probabilities(labels, length) for labels in sides]).any(axis=0))
    if length <= EXCERPT_CHARACTERS and len(cuts) < EXCERPT_RUNS:
        return slice(None)
    first = int(np.argmax(marked(sides[0], length) != marked(sides[1], length)))
    edges = [0, *(cuts + 1).tolist(), length]
    run = max(bisect(edges, first) - EXCERPT_RUNS // 4, 0)
    start = max(edges[run], first - EXCERPT_CHARACTERS // 4)
    return slice(start, min(edges[: run + EXCERPT_RUNS + 1][-1], start + EXCERPT_CHARACTERS))


@dataclass(frozen=True)
class SpanAnalysis(Analysis):
    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        shares = SpanForm.of(self.schema).shares(gold, reach(gold))
        return {
            "NLG task": inputs.get("task", ""),
            "Checkpoint": inputs.get("model_id", ""),
            AGREEMENT: agreement_band(shares) if self.schema.task.probabilities else "",
        }

    def by_class(
        self, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, tuple[list[int], list[Fields], list[Any]]]:
        found = {}
        for name in self.schema.task.classes:
            places = [place for place, item in enumerate(gold) if of_class(item, name)[SOFT]]
            found[name] = (
                places,
                [gold[place] | of_class(gold[place], name) for place in places],
                [of_class(predictions[place], name) for place in places],
            )
        return found


def shaded(
    text: str,
    labels: Fields,
    classes: Sequence[str] = (),
    numbers: Callable[[Fields, int], Numbers] = probabilities,
    part: slice = slice(None),
) -> list[Fields]:
    """Cut a text, or a part of it, into runs of characters with one label, probability and classes.

    A cut never falls inside a grapheme cluster, which would tear a vowel sign off its consonant. A
    cluster shows the highest value of its code points.
    """
    import regex  # slow to import, and scoring doesn't need it

    shown, length = text[part], len(text)
    if not shown:
        return []
    of_classes = (
        covered((span for span in labels[SOFT] if class_of(span) == name), length)
        for name in classes
    )
    by_character = np.array([marked(labels, length), numbers(labels, length), *of_classes])
    clusters = np.cumsum([0, *map(len, regex.findall(r"\X", shown))])[:-1]
    looks = np.maximum.reduceat(by_character[:, part], clusters, axis=1)
    is_new = np.diff(looks, prepend=np.nan).any(axis=0)
    edges = pairwise([*clusters[is_new].tolist(), len(shown)])
    found = [(shown[slice(*at)], *look) for at, look in zip(edges, looks.T[is_new], strict=True)]
    start, end, _ = part.indices(length)
    gap = [(" … ", 0, 0)]
    runs: list[Fields] = [
        {
            "text": characters,
            "is_hard": bool(is_hard),
            "probability": float(probability),
            "shade": shade(float(probability)),
            "classes": list(compress(classes, are_marked)),
        }
        for characters, is_hard, probability, *are_marked in (
            gap * (start > 0) + found + gap * (end < length)
        )
    ]
    for place, run in enumerate(runs):
        goes_on = runs[place + 1]["classes"] if place + 1 < len(runs) else []
        run["ending"] = [name for name in run["classes"] if name not in goes_on]
    return runs
