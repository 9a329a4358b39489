"""Precision over whole outputs."""

from shroom_scoring.metrics.characters import of_responses
from shroom_scoring.metrics.confusion import from_confusion, precision

METRICS = [
    from_confusion(
        precision,
        of_responses,
        name="response_precision",
        kind="spans",
        title="Response precision",
        description="The share of the system's outputs with a span that the gold has too.",
    )
]
