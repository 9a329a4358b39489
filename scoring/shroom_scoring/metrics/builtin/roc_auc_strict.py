"""The area under the ROC curve, with no credit for ties."""

from shroom_scoring.metrics.detection import from_curve

METRICS = [
    from_curve(
        "roc_auc_strict",
        kind="words",
        title="Strict ROC AUC",
        description=(
            "The share of pairs of a hallucinated and a clean word that are ordered right. "
            "A tie counts 0."
        ),
    )
]
