"""A fitted detector for spans and words that adds a frozen encoder to `span-features`."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from shroom_scoring.kinds.binary.fitting import Numbers
from shroom_scoring.kinds.examples import Example, Span
from shroom_worker.detectors.base import Needs
from shroom_worker.detectors.builtin.span_features import SpanFeatures
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.fitted_pieces import Lesson, regress
from shroom_worker.detectors.logits import logit_features
from shroom_worker.detectors.sentences import claims_of

# These and `mark_above` were chosen by cross-validation on Mu-SHROOM's val.
_PENALTY = 2_000
_PROBES_WEIGHT = 0.65

_ZERO, _LEVELS, _STEPS = ord("?"), 28, 4
"""A vector's number travels as one character. This is the character for 0, how many there are on
either side of it, and how many of them make up the vector's root mean square."""


class SpanProbe(SpanFeatures):
    name = "span-probe"
    method = (
        "A frozen multilingual encoder reads each sentence with the question or source. Ridge "
        "regression predicts each word's share of votes from its vector. That is averaged with "
        "span-features, which here also sees the generating model's logits where the data has them."
    )
    needs = Needs.MODEL
    models = (
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    )
    learner = "ridge+boosting"
    mark_above = 0.4
    chunk_size = 64  # a score has some tens of thousands of numbers

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        from shroom_worker.models.token_vectors import FrozenEncoder

        scores = super().score(examples, context)
        sentences = [
            _sentences(example, raw["pieces"])
            for example, raw in zip(examples, scores, strict=True)
        ]
        pairs, pieces = zip(*(each for of_one in sentences for each in of_one), strict=True)
        found = iter(context.load(FrozenEncoder).vectors(pairs, pieces, context.count))
        for example, raw, of_one in zip(examples, scores, sentences, strict=True):
            vectors = np.concatenate([next(found) for _ in of_one], dtype=float)
            sizes = np.sqrt((vectors**2).mean(axis=1, keepdims=True))
            features = np.hstack([raw["features"], logit_features(example, raw["pieces"]), sizes])
            raw["features"] = features.round(4).tolist()
            raw["vectors"] = _as_text(vectors / sizes.clip(min=1e-6))
        return scores

    def fit_and_predict(self, lessons: Sequence[Lesson], wanted: Sequence[Any]) -> Numbers:
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        def fit(table: Numbers, shares: Numbers, weights: Numbers) -> Any:
            probe = make_pipeline(StandardScaler(), Ridge(_PENALTY))
            return probe.fit(table, shares, ridge__sample_weight=weights)

        probed = regress(fit, _vectors_in, lessons, wanted)
        boosted = super().fit_and_predict(lessons, wanted)
        return _PROBES_WEIGHT * probed + (1 - _PROBES_WEIGHT) * boosted


def _sentences(
    example: Example, pieces: Sequence[Span]
) -> list[tuple[tuple[str, str], list[Span]]]:
    """Return each sentence as a premise and a hypothesis, with the pieces that start in it."""
    claims, starts = claims_of(example), [start for start, _ in pieces]
    bounds = [0, *(bisect_left(starts, offset) for offset, _ in claims[1:]), len(pieces)]
    return [
        (claim.as_pair(), [(start - offset, end - offset) for start, end in pieces[first:last]])
        for (offset, claim), (first, last) in zip(claims, pairwise(bounds), strict=True)
    ]


def _as_text(vectors: Numbers) -> str:
    """Return vectors as a text, which is an eighth of the size of a JSON list of their numbers."""
    levels = (vectors * _STEPS).round().clip(-_LEVELS, _LEVELS)
    return bytes((levels + _ZERO).astype(np.uint8)).decode()


def _vectors_in(raw: Any) -> Any:
    levels = np.frombuffer(raw["vectors"].encode(), dtype=np.uint8)
    return levels.reshape(len(raw["pieces"]), -1).astype(np.float32) - _ZERO


DETECTORS = [SpanProbe()]
