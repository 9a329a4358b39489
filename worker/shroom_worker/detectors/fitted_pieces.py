"""The base of the detectors that learn, from labelled spans or words, which pieces to mark."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from shroom_scoring.kinds.analysis import Numbers
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Example, Predicted, Scored, Span
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.outputs.folds import FOLDS, Folds
from shroom_scoring.kinds.spans.baselines import span_labels
from shroom_scoring.kinds.spans.kind import Spans
from shroom_scoring.kinds.words import labels
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.sentences import Judgement

Lesson = tuple[Any, Numbers]
"""An output's raw score, and its pieces' shares of votes."""

_BOOSTING = {
    "max_iter": 120,
    "learning_rate": 0.06,
    "max_leaf_nodes": 20,
    "max_features": 0.3,
    "max_bins": 63,
    "early_stopping": False,
    "random_state": 0,
}
_MOST_MODELS = 2 * (FOLDS + 1)
_recent_models: dict[tuple[bytes, ...], Any] = {}
"""The latest models by a digest of their lessons, since every track needs the same few fits."""


class FittedPieceDetector(Detector):
    """A detector whose raw score has an output's `pieces`, and a list of `features` for each.

    Workers compute the features without gold. The fit, in `predict`, is gradient boosting that
    predicts each piece's share of votes.
    """

    kinds = ("spans", "words")
    needs_fit = True
    fits_on_all_tracks = True
    learner = "boosting"
    mark_above = 0.3
    """The share of votes above which a piece is marked, by cross-validation on Mu-SHROOM's val."""

    def table(self, features: Numbers) -> Numbers:
        """Return what the model reads for an output's pieces, which may add to their features."""
        return features

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        assert fit is not None
        known = [
            (raw, _shares(kind, example, gold, raw["pieces"])) if raw else None
            for example, raw, gold in zip(fit.examples, fit.scores, fit.gold, strict=True)
        ]
        rows: list[Fields | None] = [None] * len(target.examples)
        folds = Folds.of(target, fit)
        for kept, held_out in folds.rounds():
            lessons = [each for each in compress(known, kept) if each]
            places = [place for place in np.flatnonzero(held_out).tolist() if target.scores[place]]
            if not (lessons and places):
                continue
            wanted = [target.scores[place] for place in places]
            shares = iter(self.fit_and_predict(lessons, wanted).clip(0, 1).round(3).tolist())
            for place, raw in zip(places, wanted, strict=True):
                judged = [(start, end, next(shares)) for start, end in raw["pieces"]]
                rows[place] = self._row(kind, target.examples[place], judged)
        filled = super().predict(kind, Scored(target.examples, rows), None, per_task)
        return Predicted(filled.rows, {"learner": self.learner}, folds.notes())

    def fit_and_predict(self, lessons: Sequence[Lesson], wanted: Sequence[Any]) -> Numbers:
        """Return the share of votes for each piece of the wanted raw scores, one after another."""
        from sklearn.ensemble import HistGradientBoostingRegressor

        return regress(HistGradientBoostingRegressor(**_BOOSTING).fit, self._table, lessons, wanted)

    def _table(self, raw: Any) -> Numbers:
        return self.table(np.array(raw["features"], dtype=float))

    def _row(self, kind: Kind, example: Example, judged: Sequence[Judgement]) -> Fields:
        """Return the pieces as spans, or give each word the highest share of its pieces."""
        if isinstance(kind, Spans):
            return span_labels(example.output, judged, self.mark_above)
        characters = np.zeros(len(example.output))
        for start, end, share in judged:
            characters[start:end] = share
        return {"word_probs": [float(characters[start:end].max()) for start, end in example.words]}


def _shares(kind: Kind, example: Example, gold: Fields, pieces: Sequence[Span]) -> Numbers:
    """Return each piece's share of votes, which is the mean of its characters'."""
    if isinstance(kind, Spans):
        characters = kind.form.shares(gold, len(example.output))
    else:
        characters = np.zeros(len(example.output))
        for (start, end), share in zip(example.words, labels.shares(gold), strict=True):
            characters[start:end] = share
    return np.array([characters[start:end].mean() for start, end in pieces])


def regress(
    fit: Callable[[Numbers, Numbers, Numbers], Any],
    table_of: Callable[[Any], Numbers],
    lessons: Sequence[Lesson],
    wanted: Sequence[Any],
) -> Numbers:
    """Fit a model on the lessons' tables, shares and weights, and predict the wanted pieces."""
    from threadpoolctl import threadpool_limits

    table = np.concatenate([table_of(raw) for raw, _ in lessons])
    shares = np.concatenate([each for _, each in lessons])
    # The metrics average over outputs, so a long one mustn't outweigh many short ones.
    weights = np.concatenate([np.full(len(each), len(each) ** -0.5) for _, each in lessons])
    key = tuple(hashlib.sha256(each.tobytes()).digest() for each in (table, shares, weights))
    # The fit runs beside the scoring of uploads, and its threads would take every core.
    with threadpool_limits(1):
        if key not in _recent_models:
            if len(_recent_models) >= _MOST_MODELS:
                _recent_models.clear()
            _recent_models[key] = fit(table, shares, weights)
        return np.asarray(_recent_models[key].predict(np.concatenate(list(map(table_of, wanted)))))
