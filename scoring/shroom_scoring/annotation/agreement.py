"""How far annotators agree, how each compares with the others, and which items divide them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class AnnotatorAgreement:
    """How far one annotator's votes agree with every other vote on the same units."""

    agreement: float | None
    kappa: float | None
    """Cohen's kappa over those pairs of votes."""
    flagged: float | None
    """The share of units that they call hallucinated."""


@dataclass(frozen=True)
class Comparison:
    fleiss_kappa: float | None
    pairwise: float | None
    by_annotator: dict[int, AnnotatorAgreement]
    disputes: dict[int, float]
    """For each item that isn't unanimous, the share of its pairs of votes that differ."""


def compare(
    scheme: Scheme, items: Iterable[tuple[int, Mapping[int, Marks]]], excluded: Collection[int] = ()
) -> Comparison:
    """Measure agreement overall, by annotator and by item, from each item's votes by annotator.

    An excluded annotator is still compared with the others, and counts for nothing else.
    """
    width = 2 ** len(scheme.classes)
    counts = [np.zeros((0, width), dtype=np.int64)]
    starts: dict[int, int] = {}
    own: dict[int, list[tuple[int, Marks]]] = {}
    units = 0
    for item, votes in items:
        size = len(next(iter(votes.values())))
        counted = [marks for who, marks in votes.items() if who not in excluded]
        counts.append(count_marks(scheme, counted) if counted else np.zeros((size, width), int))
        for who, marks in votes.items():
            own.setdefault(who, []).append((units, marks))
        if len(counted) > 1 and size:
            starts[item] = units
        units += size
    table = np.concatenate(counts)
    by_annotator = {who: _agreement_of(table, votes, who in excluded) for who, votes in own.items()}
    paired = table.sum(axis=1) > 1
    agreeing = agreeing_pairs(table[paired])
    # Among the paired units alone, each item's units end where the next item's begin.
    bounds = [*(np.cumsum(paired) - 1)[list(starts.values())].tolist(), len(agreeing)]
    differing = np.add.reduceat(1 - agreeing, np.array(bounds[:-1], int)) / np.diff(bounds)
    disputes = {item: float(share) for item, share in zip(starts, differing, strict=True) if share}
    pairwise = float(agreeing.mean()) if starts else None
    return Comparison(fleiss_kappa(table), pairwise, by_annotator, disputes)


def _agreement_of(
    table: NDArray[np.int64], votes: list[tuple[int, Marks]], is_excluded: bool
) -> AnnotatorAgreement:
    marks = np.concatenate([marks for _, marks in votes])
    places = np.concatenate([np.arange(start, start + len(own)) for start, own in votes])
    chosen = np.eye(table.shape[1], dtype=np.int64)[marks]
    others = table[places] if is_excluded else table[places] - chosen
    pairs = chosen.T @ others
    flagged = float((marks > 0).mean()) if len(marks) else None
    if not (total := int(pairs.sum())):
        return AnnotatorAgreement(None, None, flagged)
    return AnnotatorAgreement(float(np.trace(pairs) / total), _cohen_kappa(pairs), flagged)


def _cohen_kappa(pairs: NDArray[np.int64]) -> float | None:
    """Return Cohen's kappa for a confusion matrix, or None if all votes chose one category."""
    from sklearn.metrics import cohen_kappa_score  # slow to import

    if pairs.diagonal().max() == pairs.sum():
        return None
    own, others = np.nonzero(pairs)
    return float(cohen_kappa_score(own, others, sample_weight=pairs[own, others].astype(float)))
