"""Spans on pages, cut up for shading, and the groups of them that analysis scores apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from shroom_scoring.kinds.analysis import AGREEMENT, Analysis, Numbers, agreement_band
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.display import Display, Facet, shade
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.kinds.spans.labels import OUTPUT, SpanForm, marked, of_class, probabilities
from shroom_scoring.metrics.characters import SOFT, class_of, covered, reach


class SpanDisplay(Display):
    templates = "spans"
    unit = "characters"
    facets = (Facet("task", "Task"), Facet("model_id", "Model"))

    def __init__(self, schema: TaskSchema) -> None:
        super().__init__(schema)
        self.form = SpanForm.of(schema)

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        text, classes = inputs.get(OUTPUT, ""), self.form.classes
        return inputs | {
            "gold": shaded(text, gold, classes, self.form.shares) if gold else None,
            "predicted": shaded(text, prediction, classes) if prediction else None,
        }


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
) -> list[Fields]:
    """Cut a text into runs of characters with the same label, probability and classes.

    A cut never falls inside a grapheme cluster, which would tear a vowel sign off its consonant. A
    cluster shows the highest value of its code points.
    """
    import regex  # slow to import, and scoring doesn't need it

    hard, soft = marked(labels, len(text)), numbers(labels, len(text))
    by_class = {
        name: covered((span for span in labels[SOFT] if class_of(span) == name), len(text))
        for name in classes
    }

    def look(cluster: "regex.Match[str]") -> tuple[bool, float, list[str]]:
        within = slice(*cluster.span())
        names = [name for name, characters in by_class.items() if characters[within].any()]
        return bool(hard[within].any()), float(soft[within].max()), names

    runs: list[Fields] = [
        {
            "text": "".join(cluster[0] for cluster in clusters),
            "is_hard": is_hard,
            "probability": probability,
            "shade": shade(probability),
            "classes": names,
        }
        for (is_hard, probability, names), clusters in groupby(regex.finditer(r"\X", text), look)
    ]
    for place, run in enumerate(runs):
        goes_on = runs[place + 1]["classes"] if place + 1 < len(runs) else []
        run["ending"] = [name for name in run["classes"] if name not in goes_on]
    return runs
