"""Mu-SHROOM's correlation."""

from shroom_scoring.metrics import PROBABILITIES
from shroom_scoring.metrics.characters import (
    SOFT,
    Labels,
    is_constant,
    mean_over_datapoints,
    overwritten,
    text_length,
)
from shroom_scoring.metrics.spearman import spearman


def score(gold: Labels, prediction: Labels) -> float:
    """Return Spearman's ρ, or 1 if both sides are constant, and 0 if one is."""
    sides = [overwritten(side[SOFT], text_length(gold)) for side in (gold, prediction)]
    constant = [is_constant(side) for side in sides]
    if any(constant):
        return float(all(constant))
    return spearman(*sides) or 0.0


METRICS = [
    mean_over_datapoints(
        score,
        name="cor",
        title="Correlation",
        description="The mean of Spearman's ρ between each output's characters' probabilities.",
        version="1,ties=mean",
        needs=(PROBABILITIES,),
    )
]
