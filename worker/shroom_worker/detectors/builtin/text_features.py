"""A fitted detector for whole outputs that needs no neural model."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.binary.fitting import Numbers, Sample, cross_fit, squashed
from shroom_scoring.kinds.examples import Example, Predicted, Scored
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Context


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class TextFeatures(Detector):
    name = "text-features"
    method = (
        "Ridge regression predicts the share of votes from the output's words and word pairs, its "
        "length and repetition, and its words and numbers that the reference lacks. It has no "
        "neural model and checks no fact: it learns what faulty outputs tend to look like."
    )
    needs_fit = True
    fits_on_all_tracks = True

    def lacks(self, example: Example) -> str:
        """Accept every example, since even an empty output has features."""
        return ""

    def score(self, examples: Sequence[Example], context: Context) -> list[list[float]]:
        return [_features(example) for example in examples]

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        """Predict shares, and calibrate them like any score on the fit's cross-validated ones."""
        assert fit is not None
        wanted, known = (
            replace(each, scores=cross_fit(each, fit, _table, self.regress)[0].tolist())
            for each in (target, fit)
        )
        return super().predict(kind, wanted, known, per_task)

    def regress(self, known: Sample, wanted: Sample) -> Numbers:
        """Predict shares of votes from rows that hold an output and then its features."""
        return squashed(_with_terms().fit(known.values, known.shares).predict(wanted.values))


def _features(example: Example) -> list[float]:
    output = example.output
    words, given = words_of(output), words_of(example.reference)
    pairs, known, known_pairs = list(pairwise(words)), set(given), set(pairwise(given))
    counts = [
        len(words),
        len(set(words) - known),
        sum(number not in known for number in re.findall(r"\d+", output)),
        output.count(":"),
        output.count('"'),
    ]
    return [
        *map(math.log1p, counts),
        sum(word in known for word in words) / max(len(words), 1),
        sum(pair in known_pairs for pair in pairs) / max(len(pairs), 1),
        len(set(pairs)) / max(len(pairs), 1),
        sum(map(str.isupper, output)) / max(len(output), 1),
    ]


def _table(scored: Scored) -> Any:
    """Return a row for each example: its output, and then its features."""
    pairs = zip(scored.examples, scored.scores, strict=True)
    return np.array([[example.output, *score] for example, score in pairs], dtype=object)


def _with_terms() -> Any:
    """Return a regression on an output's words and word pairs as well as its features."""
    from sklearn.compose import ColumnTransformer
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    terms = HashingVectorizer(
        token_pattern=r"\w+|[^\w\s]",
        ngram_range=(1, 2),
        n_features=2**15,
        alternate_sign=False,
        norm=None,
    )
    columns = ColumnTransformer(
        [
            ("terms", make_pipeline(terms, TfidfTransformer(sublinear_tf=True)), 0),
            ("features", StandardScaler(), slice(1, None)),
        ],
        transformer_weights={"terms": 0.7, "features": 0.1},
    )
    return make_pipeline(columns, Ridge())


DETECTORS = [TextFeatures()]
