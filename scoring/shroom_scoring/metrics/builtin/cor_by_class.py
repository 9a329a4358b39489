"""SHROOM-Visions' correlation, class by class."""

from statistics import fmean

from shroom_scoring.metrics import CLASSES, PROBABILITIES
from shroom_scoring.metrics.characters import (
    SOFT,
    Labels,
    class_of,
    mean_over_datapoints,
    summed_correlation,
    text_length,
)


def score(gold: Labels, prediction: Labels) -> float:
    length, sides = text_length(gold), (gold[SOFT], prediction[SOFT])
    correlations = []
    for name in sorted({class_of(span) for side in sides for span in side}):
        marked, predicted = ([span for span in side if class_of(span) == name] for side in sides)
        correlations.append(summed_correlation(marked, predicted, length))
    return fmean(correlations) if correlations else 1.0


METRICS = [
    mean_over_datapoints(
        score,
        name="cor_by_class",
        title="Correlation by class",
        description=(
            "The correlation for each class in an output's gold or prediction, averaged over those "
            "classes and then over outputs. It is 1 if neither has a span."
        ),
        version="1,ties=mean",
        needs=(PROBABILITIES, CLASSES),
    )
]
