"""Recall over characters, pooled over all outputs."""

from shroom_scoring.metrics.characters import of_characters
from shroom_scoring.metrics.confusion import from_confusion, recall

METRICS = [
    from_confusion(
        recall,
        of_characters,
        name="char_recall",
        kind="spans",
        title="Character recall",
        description="The share of the gold's marked characters that the system has too.",
    )
]
