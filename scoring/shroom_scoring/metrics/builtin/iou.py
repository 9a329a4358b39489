"""Mu-SHROOM's intersection over union."""

from shroom_scoring.metrics.characters import (
    HARD,
    Labels,
    covered,
    iou,
    mean_over_datapoints,
    reach,
)


def score(gold: Labels, prediction: Labels) -> float:
    length = reach(gold, prediction)
    return iou(covered(gold[HARD], length), covered(prediction[HARD], length))


METRICS = [
    mean_over_datapoints(
        score,
        name="iou",
        title="IoU",
        description=(
            "The mean intersection over union of the marked characters. "
            "It is 1 if neither marks any."
        ),
    )
]
