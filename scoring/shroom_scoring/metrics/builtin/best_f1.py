"""F1 at the best threshold."""

from shroom_scoring.metrics.detection import from_curve

METRICS = [
    from_curve(
        "best_f1",
        kind="words",
        title="Best F1",
        description="The highest F1 over all thresholds.",
    )
]
