"""A datapoint of the `spans` kind, cut up for shading."""

from collections.abc import Callable, Sequence
from itertools import groupby

import regex

from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.judging import Numbers
from shroom_scoring.kinds.probabilities import shade
from shroom_scoring.kinds.spans.labels import marked, probabilities
from shroom_scoring.metrics.characters import SOFT, class_of, covered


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
