"""F1 over whole outputs."""

from shroom_scoring.metrics.characters import of_responses
from shroom_scoring.metrics.confusion import f1, from_confusion

METRICS = [
    from_confusion(
        f1,
        of_responses,
        name="response_f1",
        kind="spans",
        title="Response F1",
        description="The harmonic mean of precision and recall, over outputs with a span.",
    )
]
