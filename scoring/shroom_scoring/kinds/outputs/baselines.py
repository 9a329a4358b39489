"""Baselines for whole outputs: a detector's raw scores become labels and probabilities."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from shroom_scoring.kinds.analysis import Mask, Numbers
from shroom_scoring.kinds.baselines import (
    Baselines,
    Calibration,
    Example,
    Predicted,
    Scored,
    word_spans,
)
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.outputs.criteria import as_output_criterion, label_of
from shroom_scoring.kinds.outputs.folds import Sample, cross_fit, prediction_rows
from shroom_scoring.kinds.outputs.inputs import reference
from shroom_scoring.metrics import Metric, Undefined
from shroom_scoring.metrics.evaluation import Pairing

FEWEST_PER_TASK = 20
_MOST_THRESHOLDS_TRIED = 200
_SLOPES = np.geomspace(0.01, 100, 161)


class OutputBaselines(Baselines):
    """Detectors say yes or no to a hallucination, and each criterion makes its answer from that."""

    is_calibrated = True

    def example(self, key: str, inputs: Fields) -> Example:
        side, task = reference(inputs), inputs.get("task", "")
        if side == "either":
            side = "src" if task == "PG" else "tgt"
        output, question = inputs.get("hyp", ""), inputs.get("question", "")
        return Example(
            key=key,
            source=inputs.get("src") or question,
            target=inputs.get("tgt", ""),
            reference=inputs.get(side) or question,
            output=output,
            words=word_spans(output),
            task=task,
            checkpoint=inputs.get("model", ""),
            source_language=inputs.get("src_lang", ""),
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Fit the threshold for the task's first metric if that scores labels, or for accuracy."""
        first = next(iter(self.metrics.ordinary), None)
        suits = first and first.name != "accuracy" and not (first.needs or first.missing)
        return calibrate(target, fit, calibration, first if suits else None)

    def gold_to_fit(self, criterion: Criterion, gold: Sequence[Fields]) -> list[Fields]:
        """Give each label as yes or no with a share, and with its `own` answer beside them."""
        labels = [label_of(criterion, each) for each in gold]
        pairs = zip(labels, as_output_criterion(criterion).suspicions(labels), strict=True)
        return [
            {"answer": answer, "share": share, "own": label["answer"]}
            for label, (answer, share) in pairs
        ]

    def prediction_row(self, criterion: Criterion, predicted: Mapping[str, Any]) -> Fields:
        """Spell a detector's `answer` and `probability`, or else its whole `prediction`."""
        own = as_output_criterion(criterion)
        if "prediction" in predicted:
            return own.prediction_cells(predicted["prediction"], with_probability=True)
        prediction = own.from_suspicion(predicted["answer"], predicted["probability"])
        row = own.prediction_cells(prediction, with_probability=True)
        return row if "score" in row else row | {"score": predicted["score"]}


def calibrate(
    target: Scored, fit: Scored | None, calibration: Calibration, goal: Metric | None = None
) -> Predicted:
    """Make predictions from scores, fitted on `fit` or else scaled by their own range.

    The threshold is the best one for the metric `goal`, or for accuracy if there is none.
    """
    sign = 1 if calibration.high_is_suspicious else -1

    def suspicion(scored: Scored) -> Numbers:
        values = np.array([pool_score(score) for score in scored.scores], dtype=float)
        return values if calibration.high_is_suspicious else -values

    raw = [pool_score(score) for score in target.scores]
    pooling = {"pool": "mean"} if any(isinstance(score, dict) for score in target.scores) else {}
    if fit is None:
        probabilities, labels, rule = _unfitted(suspicion(target), sign, calibration.flag_at)
        note = f"No labels were read: scores are scaled by their range, and flagged {rule}."
        rows = prediction_rows(probabilities, raw, labels)
        return Predicted(rows, {**pooling, "calibration": "range"}, [note])
    learner = _per_task if calibration.per_task else _threshold_and_map
    probabilities, notes = cross_fit(target, fit, suspicion, partial(learner, goal=goal))
    how = "threshold-per-task" if calibration.per_task else "threshold"
    if goal:
        how += f"-for-{goal.name}"
    return Predicted(prediction_rows(probabilities, raw), {**pooling, "calibration": how}, notes)


def pool_score(score: Any) -> float | None:
    """Reduce an output's score to one number. Word scores are averaged."""
    if isinstance(score, dict):
        return fmean(score["word_probs"]) if score["word_probs"] else None
    return None if score is None else float(score)


def _unfitted(values: Numbers, sign: int, flag_at: float | None) -> tuple[Numbers, Mask, str]:
    present = ~np.isnan(values)
    probabilities = np.full(len(values), 0.5)
    if present.any() and (spread := np.ptp(values[present])):
        probabilities[present] = (values[present] - values[present].min()) / spread
    if flag_at is None:
        return probabilities, probabilities > 0.5, "in its suspicious half"
    return probabilities, values >= sign * flag_at, f"at the method's own threshold of {flag_at:g}"


def best_threshold(values: Numbers, labels: Mask, goal: Metric | None = None) -> float:
    """Return the best threshold to flag above. Of equal ones, it is the middle one."""
    levels, level_of = np.unique(values, return_inverse=True)
    margin = float(np.ptp(levels)) or 1.0
    cuts = np.r_[levels[0] - margin, (levels[:-1] + levels[1:]) / 2, levels[-1] + margin]
    if goal is None:
        gains = np.r_[0, np.cumsum(np.bincount(level_of, weights=np.where(labels, -1, 1)))]
    else:
        cuts = np.unique(
            np.quantile(cuts, np.linspace(0, 1, _MOST_THRESHOLDS_TRIED), method="nearest")
        )
        gains = np.array([_goodness(goal, labels, values > cut) for cut in cuts])
    best = np.flatnonzero(gains == gains.max())
    return float(cuts[best[len(best) // 2]])


def _goodness(goal: Metric, labels: Mask, flags: Mask) -> float:
    value = None
    with suppress(Undefined):
        value = Pairing(labels.astype(np.intp), flags.astype(np.intp)).value(goal)
    return goal.goodness(value)


def _squash(distances: Numbers) -> Numbers:
    """Map distances onto an S-curve through 0.5. The logistic would round far ones into ties."""
    return 0.5 + 0.5 * distances / np.hypot(1, distances)


def _threshold_and_map(known: Sample, wanted: Sample, goal: Metric | None) -> Numbers:
    """Map scores to probabilities with an S-curve that is centred on the best threshold.

    Its slope is the one that best fits the shares of votes.
    """
    base_rate = float(known.labels.mean())
    known = known.where(~np.isnan(known.values))
    if not len(known):
        return np.full(len(wanted), base_rate)
    threshold = best_threshold(known.values, known.labels, goal)
    slopes = _SLOPES / (float(known.values.std()) or 1.0)
    errors = [
        ((_squash(s * (known.values - threshold)) - known.shares) ** 2).mean() for s in slopes
    ]
    probabilities = _squash(slopes[np.argmin(errors)] * (wanted.values - threshold))
    return np.where(np.isnan(wanted.values), base_rate, probabilities)


def _per_task(known: Sample, wanted: Sample, goal: Metric | None) -> Numbers:
    """Fit each task separately. One with too few labelled examples gets the fit for all tasks."""
    probabilities = _threshold_and_map(known, wanted, goal)
    for task in np.unique(wanted.tasks):
        if len(own := known.where(known.tasks == task)) >= FEWEST_PER_TASK:
            mask = wanted.tasks == task
            probabilities[mask] = _threshold_and_map(own, wanted.where(mask), goal)
    return probabilities
