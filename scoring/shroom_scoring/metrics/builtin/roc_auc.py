"""The area under the ROC curve."""

from dataclasses import replace

from shroom_scoring.metrics import PROBABILITIES
from shroom_scoring.metrics.detection import from_curve, resampled_outputs

OF_WORDS = from_curve(
    "roc_auc",
    kind="words",
    title="ROC AUC",
    description="The area under the ROC curve, in which a tie counts a half.",
    needs=(PROBABILITIES,),
)
METRICS = [OF_WORDS, replace(OF_WORDS, kind="binary", resample=resampled_outputs)]
