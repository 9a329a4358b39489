"""The area under the ROC curve."""

from shroom_scoring.metrics import PROBABILITIES
from shroom_scoring.metrics.detection import from_curve

METRICS = [
    from_curve(
        "roc_auc",
        kind=kind,
        title="ROC AUC",
        description="The area under the ROC curve, in which a tie counts a half.",
        needs=(PROBABILITIES,),
    )
    for kind in ("binary", "words")
]
