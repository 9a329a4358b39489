"""Fitted detectors for whole outputs that need no neural model.

One reads the texts. The other reads how sure the generating model was, and how consistent.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from shroom_scoring.kinds.analysis import Numbers
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Example, Predicted, Scored
from shroom_scoring.kinds.outputs.folds import Sample, cross_fit, squashed
from shroom_worker.detectors.base import Detector, Family
from shroom_worker.detectors.context import Context


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class TextFeatures(Detector):
    name = "text-features"
    title = "Surface features"
    summary = "Learns which wordings, lengths and new words go with faulty outputs."
    family = Family.SIMPLE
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


_PENALTY = 100
"""It was chosen by cross-validation over the questions of SHROOM-CAP's val."""


class SelfCheck(TextFeatures):
    name = "self-check"
    title = "Confidence and agreement"
    summary = "Learns from the generator's logits, and from how its answers agree."
    family = Family.STRONGEST
    method = (
        "Ridge regression predicts the share of votes from the generating model's logits, the "
        "output's agreement with the split's other outputs for the same source, and its length, "
        "repetition and overlap with the reference. It runs no neural model."
    )

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> list[list[float]]:
        table = np.hstack([scores, _confidence(examples), _agreement(examples)])
        return list(table.round(4).tolist())

    def regress(self, known: Sample, wanted: Sample) -> Numbers:
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        model = make_pipeline(StandardScaler(), Ridge(_PENALTY))
        return squashed(model.fit(known.values[:, 1:], known.shares).predict(wanted.values[:, 1:]))


def _groups(keys: Iterable[str | None]) -> list[list[int]]:
    """Return a list of positions for each distinct key. Keys that are None are left out."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        if key is not None:
            positions[key].append(position)
    return list(positions.values())


def _confidence(examples: Sequence[Example]) -> Numbers:
    """Return the mean, least, first decile and spread of each output's logits, or zeros.

    Each checkpoint's logits have a scale of their own, so these are standardized for each.
    """
    table = np.zeros((len(examples), 4))
    for group in _groups(each.checkpoint if each.logits else None for each in examples):
        logits = [examples[position].logits for position in group]
        rows = np.array([[np.mean(x), np.min(x), np.quantile(x, 0.1), np.std(x)] for x in logits])
        table[group] = (rows - rows.mean(axis=0)) / rows.std(axis=0).clip(min=1e-6)
    return table


def _agreement(examples: Sequence[Example]) -> Numbers:
    """Return each output's mean likeness to the others for its source, and the mean of them all.

    Likeness is the cosine between the TF-IDF vectors of the words that the reference lacks.
    """
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    new_words = [set(words_of(each.output)) - set(words_of(each.reference)) for each in examples]
    counts = HashingVectorizer(analyzer=list, alternate_sign=False, norm=None).transform(new_words)
    vectors = TfidfTransformer().fit_transform(counts)
    table = np.zeros((len(examples), 2))
    for group in _groups(each.source or None for each in examples):
        if len(group) > 1:
            likeness = vectors[group] @ vectors[group].T
            to_others = (np.ravel(likeness.sum(axis=1)) - likeness.diagonal()) / (len(group) - 1)
            table[group, 0], table[group, 1] = to_others, to_others.mean()
    return table


DETECTORS = [TextFeatures(), SelfCheck()]
