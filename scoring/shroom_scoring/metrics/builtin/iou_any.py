"""SHROOM-Visions' intersection over union."""

from shroom_scoring.metrics.characters import (
    SOFT,
    Labels,
    covered,
    iou,
    mean_over_datapoints,
    reach,
)


def score(gold: Labels, prediction: Labels) -> float:
    length = reach(gold, prediction)
    return iou(covered(gold[SOFT], length), covered(prediction[SOFT], length))


METRICS = [
    mean_over_datapoints(
        score,
        name="iou_any",
        title="IoU of any span",
        description=(
            "The mean intersection over union of the characters in any span, "
            "whatever its probability. It is 1 if neither has a span."
        ),
    )
]
