"""A detector that learns to combine the scores of other detectors."""

from typing import Any

import numpy as np

from shroom_scoring.kinds.analysis import Numbers
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Predicted, Scored
from shroom_scoring.kinds.outputs.baselines import pool_score
from shroom_scoring.kinds.outputs.folds import (
    FOLDS,
    Sample,
    check_enough,
    cross_fit,
    prediction_rows,
    squashed,
)
from shroom_worker.detectors.base import Family, WholeSplitDetector


def _candidate_models(size: int) -> dict[str, Any]:
    """Return the models to choose among, by name, for a labelled sample of this size.

    Each predicts the share of votes from the members' scores and the task.
    """
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, QuantileTransformer
    from sklearn.svm import SVR

    def on_ranks(*steps: Any) -> Any:
        ranks = QuantileTransformer(n_quantiles=min(100, size // 2))
        return make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True), ranks, *steps
        )

    return {
        "ridge": on_ranks(Ridge(1.0)),
        "ridge-quadratic": on_ranks(PolynomialFeatures(2), Ridge(3.0)),
        "svr": on_ranks(SVR(C=0.3, gamma=0.7)),
        "extra-trees": on_ranks(ExtraTreesRegressor(100, min_samples_leaf=5, random_state=0)),
    }


class Ensemble(WholeSplitDetector):
    name = "ensemble"
    title = "Ensemble"
    summary = "Learns to combine the other baselines that you tick."
    family = Family.STRONGEST
    method = (
        "A scikit-learn model over other baselines' scores and the NLG task. Of four models, it "
        "takes the one that best predicts the shares of votes in cross-validation on the fit split."
    )
    members = ("chrf", "tng", "rt", "nli", "nli-reverse")
    needs_fit = True

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        from sklearn.model_selection import GroupKFold, KFold, cross_val_score

        assert fit is not None
        tasks = np.unique([example.task for example in fit.examples])
        chosen = set()

        def scores(scored: Scored) -> Numbers:
            return np.array([list(map(pool_score, row)) for row in scored.scores], dtype=float)

        def features(sample: Sample) -> Numbers:
            one_hot_tasks = sample.tasks[:, None] == tasks
            return np.column_stack([sample.values, one_hot_tasks])

        def choose_and_predict(known: Sample, wanted: Sample) -> Numbers:
            check_enough(known)
            models = _candidate_models(len(known))
            if (groups := len(set(known.groups))) > 1:
                folds = list(GroupKFold(min(groups, FOLDS)).split(known.values, None, known.groups))
            else:
                folds = list(KFold(FOLDS, shuffle=True, random_state=0).split(known.values))
            errors = {}
            for name, model in models.items():
                errors[name] = -cross_val_score(
                    model, features(known), known.shares, cv=folds, scoring="neg_mean_squared_error"
                ).mean()
            best = min(errors, key=lambda name: errors[name])
            chosen.add(best)
            shares = models[best].fit(features(known), known.shares).predict(features(wanted))
            return squashed(shares)

        probabilities, notes = cross_fit(target, fit, scores, choose_and_predict)
        rows = prediction_rows(probabilities, probabilities.tolist())
        return Predicted(rows, {"learner": ",".join(sorted(chosen))}, notes)


DETECTORS = [Ensemble()]
