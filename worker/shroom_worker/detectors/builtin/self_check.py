"""A fitted detector that reads how sure the generating model was, and how consistent."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from shroom_scoring.kinds.binary.fitting import Numbers, Sample, squashed
from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.builtin.text_features import TextFeatures, words_of

_PENALTY = 100
"""It was chosen by cross-validation over the questions of SHROOM-CAP's val."""


class SelfCheck(TextFeatures):
    name = "self-check"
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
    """Return the positions of each key, leaving out those that have None."""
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


DETECTORS = [SelfCheck()]
