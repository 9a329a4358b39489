"""How far annotators agree, whatever the kind of task."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.schemes import Marks, Scheme, has_class

Figures = dict[str, float | None]
Counts = NDArray[np.int64]
"""A row for each unit and a column for each category, holding how many votes chose it."""


def fleiss_kappa(counts: Counts) -> float | None:
    """Return Fleiss' kappa over the units with at least two votes.

    It is None if there are no such units, or if all votes chose one category. SciPy and
    scikit-learn have no Fleiss' kappa, and this one lets units differ in their number of votes.
    """
    counts = counts[counts.sum(axis=1) > 1]
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    shares = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0)
    by_chance = float((shares**2).sum())
    return (float(agreeing_pairs(counts).mean()) - by_chance) / (1 - by_chance)


def agreeing_pairs(counts: Counts) -> NDArray[np.float64]:
    """Return the share of each unit's pairs of votes that agree. Each unit needs two votes."""
    votes = counts.sum(axis=1)
    return np.asarray((counts * (counts - 1)).sum(axis=1) / (votes * (votes - 1)), dtype=float)


def count_marks(scheme: Scheme, votes: Sequence[Marks]) -> Counts:
    """Count one datapoint's votes by unit and category. It needs at least one vote."""
    categories = np.arange(2 ** len(scheme.classes))
    return np.asarray((np.array(votes)[:, :, None] == categories).sum(axis=0), dtype=np.int64)


def agreement(dataset: Dataset, criterion: Criterion | None = None) -> Figures:
    """Return how far a dataset's annotators agree, on the datapoints with at least two votes.

    Beside `fleiss_kappa`, the figures are shares: `pairwise` of pairs of votes that agree,
    `unanimous` of units, `with_majority` of votes that equal the gold, and `with_majority_<class>`
    of the votes on that class's gold units. An undefined figure is None, as all are for a dataset
    without votes. Without a `criterion`, votes agree only if they do on all.
    """
    scheme = dataset.kind.scheme(criterion)
    judged = []
    for item in dataset.items:
        if scheme and item.gold and len(votes := scheme.votes_in(item.gold)) > 1:
            size = dataset.kind.size(item.inputs)
            counts = count_marks(scheme, [scheme.marks(vote, size) for vote in votes.values()])
            judged.append((counts, scheme.gold_marks(item.gold, size)))
    return _figures(scheme.classes if scheme else (), judged)


def _figures(classes: Sequence[str], judged: Iterable[tuple[Counts, Marks]]) -> Figures:
    categories = np.arange(2 ** len(classes))
    none = np.zeros((0, len(categories)), dtype=np.int64), np.zeros(0, dtype=np.int8)
    counts, gold = map(np.concatenate, zip(none, *judged, strict=True))
    votes = counts.sum(axis=1)
    figures = {
        "fleiss_kappa": fleiss_kappa(counts),
        "pairwise": _share(agreeing_pairs(counts).sum(), len(counts)),
        "unanimous": _share((counts.max(axis=1) == votes).sum(), len(counts)),
        "with_majority": _share(counts[np.arange(len(gold)), gold].sum(), votes.sum()),
    }
    for bit, name in enumerate(classes):
        on_its_units = counts[has_class(gold, bit)]
        agreeing = on_its_units[:, has_class(categories, bit)]
        figures[f"with_majority_{name}"] = _share(agreeing.sum(), on_its_units.sum())
    return figures


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
