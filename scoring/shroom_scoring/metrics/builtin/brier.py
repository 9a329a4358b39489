"""The Brier score."""

from shroom_scoring.metrics import PROBABILITIES, Metric
from shroom_scoring.metrics.counts import Counts, Indices, Values, resampled_mean


def brier(gold: Indices, probabilities: Values) -> float:
    return float(((probabilities - gold) ** 2).mean())


def resampled_brier(gold: Indices, probabilities: Values, counts: Counts) -> Values:
    return resampled_mean((probabilities - gold) ** 2, counts)


METRICS = [
    Metric(
        name="brier",
        kind="binary",
        title="Brier score",
        description="The mean squared distance of the probabilities from the labels.",
        higher_is_better=False,
        needs=(PROBABILITIES,),
        compute=brier,
        resample=resampled_brier,
    )
]
