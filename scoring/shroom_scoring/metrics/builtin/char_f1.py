"""F1 over characters, pooled over all outputs."""

from shroom_scoring.metrics.characters import of_characters
from shroom_scoring.metrics.confusion import f1, from_confusion

METRICS = [
    from_confusion(
        f1,
        of_characters,
        name="char_f1",
        kind="spans",
        title="Character F1",
        description="The harmonic mean of precision and recall, over marked characters.",
    )
]
