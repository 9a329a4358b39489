"""The base of the detectors that learn, from labelled spans or words, which pieces to mark."""

import hashlib
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.binary.fitting import FOLDS, Folds, Numbers
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.examples import Example, Predicted, Scored, Span
from shroom_scoring.kinds.spans import Spans
from shroom_scoring.kinds.spans.labels import span_labels
from shroom_scoring.kinds.words import pooling
from shroom_worker.detectors.base import Detector

MARK_ABOVE = 0.3
"""The share of votes above which a piece is marked, by cross-validation on Mu-SHROOM's val."""

Lesson = tuple[Numbers, Numbers]
"""The table of an output's pieces, and their shares of votes."""

_BOOSTING = {
    "max_iter": 120,
    "learning_rate": 0.06,
    "max_leaf_nodes": 20,
    "max_features": 0.3,
    "max_bins": 63,
    "early_stopping": False,
    "random_state": 0,
}
_recent_models: dict[bytes, Any] = {}
"""The latest models by a digest of their lessons, since every track needs the same few fits."""


class FittedPieceDetector(Detector):
    """A detector whose raw score has an output's `pieces`, and a list of `features` for each.

    Workers compute the features without gold. The fit, in `predict`, is gradient boosting that
    predicts each piece's share of votes.
    """

    kinds = ("spans", "words")
    needs_fit = True
    fits_on_all_tracks = True

    def table(self, features: Numbers) -> Numbers:
        """Return what the model reads for an output's pieces, which may add to their features."""
        return features

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        assert fit is not None
        known = [
            (self._table(raw), _shares(kind, example, gold, raw["pieces"])) if raw else None
            for example, raw, gold in zip(fit.examples, fit.scores, fit.gold, strict=True)
        ]
        rows: list[Fields | None] = [None] * len(target.examples)
        folds = Folds.of(target, fit)
        for kept, held_out in folds.rounds():
            lessons = [each for each in compress(known, kept) if each]
            places = [place for place in np.flatnonzero(held_out).tolist() if target.scores[place]]
            if not (lessons and places):
                continue
            tables = [self._table(target.scores[place]) for place in places]
            for place, shares in zip(places, _fit_and_predict(lessons, tables), strict=True):
                pieces = target.scores[place]["pieces"]
                rows[place] = _row(kind, target.examples[place], pieces, shares.tolist())
        filled = super().predict(kind, Scored(target.examples, rows), None, per_task)
        return Predicted(filled.rows, {"learner": "boosting"}, folds.notes())

    def _table(self, raw: Any) -> Numbers:
        return self.table(np.array(raw["features"], dtype=float))


def _shares(kind: Kind, example: Example, gold: Fields, pieces: Sequence[Span]) -> Numbers:
    """Return each piece's share of votes, which is the mean of its characters'."""
    if isinstance(kind, Spans):
        characters = kind.form.shares(gold, len(example.output))
    else:
        characters = np.zeros(len(example.output))
        for (start, end), share in zip(example.words, pooling.shares(gold), strict=True):
            characters[start:end] = share
    return np.array([characters[start:end].mean() for start, end in pieces])


def _fit_and_predict(lessons: Sequence[Lesson], tables: Sequence[Numbers]) -> list[Numbers]:
    """Fit on the lessons, and return the shares for other outputs' tables."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    known, shares = (np.concatenate(each) for each in zip(*lessons, strict=True))
    # The metrics average over outputs, so a long one mustn't outweigh many short ones.
    weights = np.concatenate([np.full(len(each), len(each) ** -0.5) for each, _ in lessons])
    digest = hashlib.sha256(np.column_stack([known, shares, weights]).tobytes()).digest()
    # The fit runs beside the scoring of uploads, and its threads would take every core.
    with threadpool_limits(1):
        if digest not in _recent_models:
            if len(_recent_models) > FOLDS:
                _recent_models.clear()
            model = HistGradientBoostingRegressor(**_BOOSTING)
            _recent_models[digest] = model.fit(known, shares, weights)
        predicted = _recent_models[digest].predict(np.concatenate(tables))
    ends = np.cumsum([len(table) for table in tables])
    return np.split(predicted.clip(0, 1).round(3), ends[:-1])


def _row(kind: Kind, example: Example, pieces: Sequence[Span], shares: Sequence[float]) -> Fields:
    """Return the pieces as spans, or give each word the highest share of its pieces."""
    judged = [(*piece, share) for piece, share in zip(pieces, shares, strict=True)]
    if isinstance(kind, Spans):
        return span_labels(example.output, judged, MARK_ABOVE)
    characters = np.zeros(len(example.output))
    for (start, end), share in zip(pieces, shares, strict=True):
        characters[start:end] = share
    return {"word_probs": [float(characters[start:end].max()) for start, end in example.words]}
