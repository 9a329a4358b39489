"""Scoring checked predictions against the gold."""

from collections.abc import Mapping

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.predictions.reading import Predictions
from shroom_scoring.predictions.results import Result
from shroom_scoring.problems import Findings
from shroom_scoring.uncertainty.resampling import Resampled, resample


def evaluate(
    kind: Kind, gold: Mapping[str, Fields], predictions: Predictions, content_hash: str
) -> Result:
    """Score on every item of `gold`. Predictions for other items are left out."""
    return evaluate_with_resamples(kind, gold, predictions, content_hash)[0]


def evaluate_with_resamples(
    kind: Kind, gold: Mapping[str, Fields], predictions: Predictions, content_hash: str
) -> tuple[Result, Resampled]:
    """Score as `evaluate` does, and also return the resamples for comparing two scores."""
    findings = Findings()
    predicted = [predictions[key] for key in gold]
    resampled = resample(kind.metrics, list(gold.values()), predicted, content_hash, findings)
    result = Result(
        metrics=resampled.metrics,
        intervals=resampled.intervals,
        warnings=findings.warnings,
        signature=signature_of(kind, content_hash),
    )
    return result, resampled


def signature_of(kind: Kind, content_hash: str) -> str:
    """Return the signature of a score, which names its metrics' versions and its data."""
    parts = [f"{metric.name}:{metric.version}" for metric in kind.metrics]
    return "|".join([f"kind:{kind.name}", *parts, f"data:{content_hash[:12]}"])
