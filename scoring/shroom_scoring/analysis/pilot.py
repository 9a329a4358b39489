"""The pilot study of the SHROOM proposal.

Its "optimal accuracy" picks the cut-off on the very labels that it reports, so it is an oracle's
figure and never a score.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shroom_scoring.analysis.slices import MIN_SLICE_SIZE
from shroom_scoring.kinds.analysis import Mask, Numbers, PilotCase
from shroom_scoring.metrics.confusion import accuracy

CUTOFFS = 10
LABELS: dict[str, Callable[[PilotCase], bool | None]] = {
    "Gold label": lambda case: case.label,
    "Against the source": lambda case: case.against_source,
    "Against the target": lambda case: case.against_target,
}
ALL, FLUENT = "All outputs", "Fluent outputs"


@dataclass(frozen=True)
class Method:
    name: str
    scores: Numbers
    """The raw score of each datapoint. A missing score is NaN, and is never flagged."""
    high_is_suspicious: bool


@dataclass(frozen=True)
class Cutoff:
    value: float
    accuracy: float
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Cell:
    """One task, under one kind of label, on all its outputs or on the fluent ones."""

    labels: str
    outputs: str
    task: str
    size: int | None
    """The number of datapoints, or None if they lack these annotations."""
    majority: float | None = None
    """The accuracy of the most frequent label. None if there are too few datapoints."""
    cutoffs: Sequence[Sequence[Cutoff]] = ()
    """Each method's cut-offs. It is empty if there are too few datapoints."""

    def optimal_accuracy(self, method: int) -> float | None:
        own = self.cutoffs[method] if self.cutoffs else ()
        return max((cutoff.accuracy for cutoff in own), default=None)


def pilot_study(cases: Sequence[PilotCase], methods: Sequence[Method]) -> list[Cell]:
    tasks = sorted({case.task for case in cases})
    return [
        _cell(labels, outputs, task, cases, methods)
        for labels in LABELS
        for outputs in (ALL, FLUENT)
        for task in tasks
    ]


def _cell(
    labels: str, outputs: str, task: str, cases: Sequence[PilotCase], methods: Sequence[Method]
) -> Cell:
    label_of = LABELS[labels]
    places = [i for i, case in enumerate(cases) if case.task == task and label_of(case) is not None]
    if outputs == FLUENT:
        places = [i for i in places if cases[i].is_fluent is not None]
    if not places:
        return Cell(labels, outputs, task, None)
    if outputs == FLUENT:
        places = [i for i in places if cases[i].is_fluent]
    if len(places) < MIN_SLICE_SIZE:
        return Cell(labels, outputs, task, len(places))
    gold = np.array([label_of(cases[i]) for i in places], dtype=bool)
    majority = max(int(gold.sum()), int((~gold).sum())) / len(gold)
    curves = [cutoffs(each.scores[places], each.high_is_suspicious, gold) for each in methods]
    return Cell(labels, outputs, task, len(places), majority, curves)


def cutoffs(scores: Numbers, high_is_suspicious: bool, gold: Mask) -> list[Cutoff]:
    """Evaluate equally spaced cut-offs from the lowest score to the highest.

    Scores beyond a cut-off are flagged. Scores that are all equal have no cut-offs.
    """
    from sklearn.metrics import precision_recall_fscore_support  # slow to import

    present = scores[~np.isnan(scores)]
    if not len(present) or not np.ptp(present):
        return []
    values = np.linspace(present.min(), present.max(), CUTOFFS).tolist()
    flags = [scores > value if high_is_suspicious else scores < value for value in values]
    # Each cut-off is a column, so that one call scores them all.
    precisions, recalls, _, _ = precision_recall_fscore_support(
        np.column_stack([gold] * CUTOFFS), np.column_stack(flags), zero_division=np.nan
    )
    return [
        Cutoff(value, accuracy(gold, flagged), _none_if_nan(precision), _none_if_nan(recall))
        for value, flagged, precision, recall in zip(
            values, flags, precisions, recalls, strict=True
        )
    ]


def _none_if_nan(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
