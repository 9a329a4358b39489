"""A datapoint of the `spans` kind, cut up for shading."""

from itertools import groupby

import regex

from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.probabilities import shade
from shroom_scoring.kinds.spans.labels import marked, probabilities


def shaded(text: str, labels: Fields) -> list[Fields]:
    """Cut a text into runs of characters with the same label and probability.

    A cut never falls inside a grapheme cluster, which would tear a vowel sign off its consonant. A
    cluster shows the highest value of its code points.
    """
    hard, soft = marked(labels, len(text)), probabilities(labels, len(text))

    def look(cluster: "regex.Match[str]") -> tuple[bool, float]:
        within = slice(*cluster.span())
        return bool(hard[within].any()), float(soft[within].max())

    return [
        {
            "text": "".join(cluster[0] for cluster in clusters),
            "is_hard": is_hard,
            "probability": probability,
            "shade": shade(probability),
        }
        for (is_hard, probability), clusters in groupby(regex.finditer(r"\X", text), key=look)
    ]
