"""Metrics of one output's characters. A split's score is their mean over its datapoints."""

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.spearman import spearman

IOU = Metric(
    "iou",
    "IoU",
    "The mean intersection over union of the marked characters. It is 1 if neither marks any.",
    version="1",
)
COR = Metric(
    "cor",
    "Correlation",
    "The mean of Spearman's ρ between the probabilities of each output's characters.",
    version="1,ties=mean",
)


def iou(gold: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> float:
    union = int((gold | predicted).sum())
    return int((gold & predicted).sum()) / union if union else 1.0


def cor(gold: NDArray[np.float64], predicted: NDArray[np.float64]) -> float:
    """Return Spearman's ρ, or 1 if both sides are constant at 8 decimals, and 0 if one is."""
    constant = [len({round(v, 8) for v in set(side.tolist())}) <= 1 for side in (gold, predicted)]
    if all(constant):
        return 1.0
    if any(constant):
        return 0.0
    return spearman(gold, predicted) or 0.0
