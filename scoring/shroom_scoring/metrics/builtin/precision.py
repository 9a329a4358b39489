"""Precision of the yeses."""

from shroom_scoring.metrics.confusion import from_confusion, precision

METRICS = [
    from_confusion(
        precision,
        name="precision",
        kind="binary",
        title="Precision",
        description="The share of predicted yeses that are right.",
    )
]
