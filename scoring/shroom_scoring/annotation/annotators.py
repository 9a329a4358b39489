"""How each annotator compares with the others, and which items divide them most."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.annotation.agreement import agreeing_pairs, count_marks, fleiss_kappa
from shroom_scoring.kinds.schemes import Marks, Scheme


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
