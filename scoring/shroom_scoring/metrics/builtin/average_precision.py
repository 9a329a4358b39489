"""Average precision."""

from dataclasses import replace

from shroom_scoring.metrics import PROBABILITIES
from shroom_scoring.metrics.counts import Indices, Values
from shroom_scoring.metrics.detection import detection_metrics, from_curve, resampled_outputs

NAME = "average_precision"


def of_outputs(gold: Indices, probabilities: Values) -> float:
    """Return the average precision. As in scikit-learn, it is 0 if the gold has no yes."""
    return detection_metrics(gold, probabilities)[NAME] or 0.0


OF_WORDS = from_curve(
    NAME,
    kind="words",
    title="Average precision",
    description="As scikit-learn computes it.",
    needs=(PROBABILITIES,),
)
METRICS = [
    OF_WORDS,
    replace(OF_WORDS, kind="binary", compute=of_outputs, resample=resampled_outputs),
]
