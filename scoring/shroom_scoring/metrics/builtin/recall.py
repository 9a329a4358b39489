"""Recall of the yeses."""

from shroom_scoring.metrics.confusion import from_confusion, recall

METRICS = [
    from_confusion(
        recall,
        name="recall",
        kind="binary",
        title="Recall",
        description="The share of the gold's yeses that were found.",
    )
]
