"""SHROOM-Visions' correlation, regardless of class."""

from shroom_scoring.metrics import PROBABILITIES
from shroom_scoring.metrics.characters import (
    SOFT,
    Labels,
    mean_over_datapoints,
    summed_correlation,
    text_length,
)


def score(gold: Labels, prediction: Labels) -> float:
    return summed_correlation(gold[SOFT], prediction[SOFT], text_length(gold))


METRICS = [
    mean_over_datapoints(
        score,
        name="cor_summed",
        title="Summed correlation",
        description=(
            "The mean of Spearman's ρ between the numbers of each output's characters. Spans that "
            "overlap add up in the gold. In a prediction, the later one overwrites the earlier."
        ),
        version="1,ties=mean",
        needs=(PROBABILITIES,),
    )
]
