"""Precision over characters, pooled over all outputs."""

from shroom_scoring.metrics.characters import of_characters
from shroom_scoring.metrics.confusion import from_confusion, precision

METRICS = [
    from_confusion(
        precision,
        of_characters,
        name="char_precision",
        kind="spans",
        title="Character precision",
        description="The share of the system's marked characters that the gold has too.",
    )
]
