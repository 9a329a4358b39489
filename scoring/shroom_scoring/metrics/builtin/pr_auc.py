"""The area under the interpolated precision-recall curve."""

from shroom_scoring.metrics.detection import from_curve

METRICS = [
    from_curve(
        "pr_auc",
        kind="words",
        title="PR AUC",
        description=(
            "The area under the precision-recall curve, "
            "with the best precision at each recall or more."
        ),
        version="1,interpolated",
    )
]
