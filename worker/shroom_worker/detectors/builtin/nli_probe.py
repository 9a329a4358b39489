"""A detector that fits a linear probe on the inner vectors of an inference model."""

from collections.abc import Sequence

import numpy as np

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.binary.fitting import (
    Numbers,
    Sample,
    check_enough,
    cross_fit,
    prediction_rows,
    squashed,
)
from shroom_scoring.kinds.examples import Example, Predicted, Scored
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context

_PENALTIES = np.logspace(1, 5, 17)


class EntailmentProbe(Detector):
    name = "nli-probe"
    method = (
        "An inference model reads the reference and the output. Ridge regression predicts the "
        "share of votes from its logits, two of its inner vectors and the NLG task. The penalty "
        "is chosen by leave-one-out cross-validation on the fit splits."
    )
    needs = Needs.MODEL
    models = (
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    )
    needs_fit = True
    fits_on_all_tracks = True
    chunk_size = 64  # a score has a few thousand numbers

    def score(self, examples: Sequence[Example], context: Context) -> list[list[float]]:
        from shroom_worker.models.entailment import EntailmentModel

        pairs = [(example.reference, example.output) for example in examples]
        return context.load(EntailmentModel).features(pairs, context.count)

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import RidgeCV
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        assert fit is not None
        tasks = np.unique([example.task for example in fit.examples])
        missing = [np.nan] * max(len(score or ()) for score in fit.scores)

        def vectors(scored: Scored) -> Numbers:
            return np.array([score or missing for score in scored.scores], dtype=float)

        def features(sample: Sample) -> Numbers:
            return np.column_stack([sample.values, sample.tasks[:, None] == tasks])

        def fit_and_predict(known: Sample, wanted: Sample) -> Numbers:
            check_enough(known)
            probe = make_pipeline(
                SimpleImputer(keep_empty_features=True), StandardScaler(), RidgeCV(_PENALTIES)
            )
            return squashed(probe.fit(features(known), known.shares).predict(features(wanted)))

        probabilities, notes = cross_fit(target, fit, vectors, fit_and_predict)
        rows = prediction_rows(probabilities, probabilities.tolist())
        return Predicted(rows, {"learner": "ridge"}, notes)


DETECTORS = [EntailmentProbe()]
