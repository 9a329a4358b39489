"""The baseline that always answers with the most frequent label."""

import numpy as np

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.binary.fitting import Numbers, Sample, cross_fit, prediction_rows
from shroom_scoring.kinds.examples import Predicted, Scored
from shroom_worker.detectors.base import WholeSplitDetector


class Majority(WholeSplitDetector):
    name = "majority"
    method = "Gives every output the most frequent label of the split that it is fitted on."
    needs_fit = True
    is_constant = True
    chunk_size = 2_000

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        assert fit is not None

        def no_scores(scored: Scored) -> Numbers:
            return np.zeros(len(scored.scores))

        def most_frequent(known: Sample, wanted: Sample) -> Numbers:
            return np.full(len(wanted), float(known.labels.mean() > 0.5))

        answers, notes = cross_fit(target, fit, no_scores, most_frequent)
        return Predicted(prediction_rows(answers, answers.tolist()), notes=notes)


DETECTORS = [Majority()]
