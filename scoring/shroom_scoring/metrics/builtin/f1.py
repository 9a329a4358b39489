"""F1 of the yeses."""

from shroom_scoring.metrics.confusion import f1, from_confusion

METRICS = [
    from_confusion(
        f1,
        name="f1",
        kind="binary",
        title="F1",
        description="The harmonic mean of precision and recall, for the answer yes.",
    )
]
