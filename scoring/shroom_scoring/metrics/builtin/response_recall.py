"""Recall over whole outputs."""

from shroom_scoring.metrics.characters import of_responses
from shroom_scoring.metrics.confusion import from_confusion, recall

METRICS = [
    from_confusion(
        recall,
        of_responses,
        name="response_recall",
        kind="spans",
        title="Response recall",
        description="The share of the gold's outputs with a span that the system has too.",
    )
]
