"""Spearman's ρ between probabilities and shares of votes."""

import numpy as np

from shroom_scoring.metrics import PROBABILITIES, VOTES, Metric, Undefined
from shroom_scoring.metrics.counts import Values
from shroom_scoring.metrics.spearman import resampled_spearman, spearman


def correlation(shares: Values, probabilities: Values) -> float:
    value = spearman(shares, probabilities)
    if value is None:
        constant = "share of votes" if np.ptp(probabilities) else "probability"
        raise Undefined(f"every {constant} is the same")
    return value


METRICS = [
    Metric(
        name="spearman",
        kind="binary",
        title="Spearman ρ",
        description="The rank correlation between the probabilities and the shares of votes.",
        version="1,ties=mean",
        needs=(PROBABILITIES, VOTES),
        compute=correlation,
        resample=resampled_spearman,
    )
]
