"""Spearman's rank correlation."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shroom_scoring.metrics import Metric

SPEARMAN = Metric(
    "spearman",
    "Spearman ρ",
    "The rank correlation between the probabilities and the shares of votes.",
    version="1,ties=mean",
)

_FITS_INT64 = 2_000_000  # the sums below reach n³/3


def spearman(first: ArrayLike, second: ArrayLike) -> float | None:
    """None if either side is constant.

    The sums are exact integers, so systems that tie in theory tie to the last bit.
    """
    x, y = _centred_ranks(first), _centred_ranks(second)
    spread = int(x @ x) * int(y @ y)
    if spread == 0:
        return None
    covariance = int(x @ y)
    return math.copysign(math.sqrt(covariance**2 / spread), covariance)


def _centred_ranks(values: ArrayLike) -> NDArray[np.int64]:
    """Twice each value's distance from the middle rank, with ties at their mean rank."""
    _, group, sizes = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    ranks: NDArray[np.int64] = (2 * np.cumsum(sizes) - sizes - group.size)[group]
    return ranks if group.size <= _FITS_INT64 else ranks.astype(object)
