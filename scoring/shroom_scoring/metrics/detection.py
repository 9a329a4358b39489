"""Metrics of how well probabilities detect the hallucinated words or outputs.

All but the Brier score are read off one curve of hits by threshold.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shroom_scoring.metrics import PROBABILITIES, Metric, Undefined
from shroom_scoring.metrics.counts import (
    Counts,
    Indices,
    Values,
    column_blocks,
    ratio,
    resampled_mean,
    running_totals,
    steps,
)

LEEWAY = 1e-6
"""How far outside 0 to 1 a probability may be, from rounding, and still have a Brier score."""

Totals = NDArray[np.int32]

NAMES = ("pr_auc", "best_f1", "roc_auc_strict", "average_precision", "roc_auc")


def from_curve(name: str, **about: Any) -> Metric:
    """Build one of the metrics in `NAMES`. A datapoint has one label, or an array of them."""

    def compute(gold: Sequence[Any], scores: Sequence[Any]) -> float:
        labels = _flat(gold)
        value = detection_metrics(labels, _flat(scores))[name]
        if value is None:
            raise Undefined(f"the gold marks {'everything' if labels.any() else 'nothing'}")
        return value

    return Metric(name=name, compute=compute, resample=_resample_all, **about)


def _resample_all(gold: Sequence[Any], scores: Sequence[Any], counts: Counts) -> dict[str, Values]:
    items = np.repeat(np.arange(len(gold)), [np.size(each) for each in gold])
    return resampled_detection(_flat(gold), _flat(scores), items, counts)


def _flat(entries: Sequence[Any]) -> NDArray[Any]:
    return entries if isinstance(entries, np.ndarray) else np.concatenate(entries)


def detection_metrics(gold: ArrayLike, scores: ArrayLike) -> dict[str, float | None]:
    """Return every metric of how well the scores rank the hallucinated words.

    All are None if no word is hallucinated, and the ROC areas also if every word is. Every scoring
    job runs this, so it doesn't use scikit-learn, which is slow to import.
    """
    labels = np.asarray(gold, dtype=bool)
    values: dict[str, float | None] = dict.fromkeys(NAMES)
    if not (positives := int(labels.sum())):
        return values
    _, level = np.unique(-np.asarray(scores, dtype=float), return_inverse=True)
    hits = np.bincount(level, weights=labels)
    misses = np.bincount(level, weights=~labels)
    found, flagged = hits.cumsum(), (hits + misses).cumsum()
    precision = found / flagged
    values["pr_auc"] = float(
        (hits * np.maximum.accumulate(precision[::-1])[::-1]).sum() / positives
    )
    values["best_f1"] = float((2 * found / (flagged + positives)).max())
    values["average_precision"] = float((hits * precision).sum() / positives)
    if negatives := labels.size - positives:
        ordered, tied = (hits * (negatives - misses.cumsum())).sum(), (hits * misses).sum()
        values["roc_auc_strict"] = float(ordered / (positives * negatives))
        values["roc_auc"] = float((ordered + tied / 2) / (positives * negatives))
    return values


def resampled_detection(
    gold: ArrayLike, scores: ArrayLike, items: Indices, counts: Counts, names: Sequence[str] = NAMES
) -> dict[str, Values]:
    """Return the named metrics in each resample of whole items. `items` holds each word's item.

    Only the thresholds at which a hallucinated word is found can change a metric.
    """
    labels, descending = np.asarray(gold, dtype=bool), -np.asarray(scores, dtype=float)
    if not labels.any():
        return {name: np.full(counts.shape[1], np.nan) for name in names}
    order = np.argsort(descending, kind="stable")
    marked, clean = order[labels[order]], order[~labels[order]]
    levels = np.unique(descending[marked])
    marked_ends = np.searchsorted(descending[marked], levels, "right")
    sides = [np.searchsorted(descending[clean], levels, side) for side in ("left", "right")]
    clean_ends = np.r_[np.column_stack(sides).ravel(), len(clean)]
    blocks = []
    for block in column_blocks(counts, len(labels)):
        found = running_totals(block.take(items[marked], axis=0), marked_ends)
        alarms = running_totals(block.take(items[clean], axis=0), clean_ends)
        curves = _Curves(found, alarms[:-1:2], alarms[1::2], alarms[-1])
        blocks.append({name: getattr(curves, name)() for name in names})
    return {name: np.concatenate([block[name] for block in blocks]) for name in names}


class _Curves:
    """Counts of words, with a row for each threshold and a column for each resample.

    `clean_above` counts the clean words above the threshold, and `alarms` those at it too. It has
    a method for each of the `NAMES`.
    """

    def __init__(self, found: Totals, clean_above: Totals, alarms: Totals, clean: Totals) -> None:
        self.found, self.clean_above, self.alarms = found, clean_above, alarms
        self.hits, self.positives = steps(found), found[-1]
        self.pairs = self.positives * clean.astype(float)

    def _over_hits(self, values: NDArray[Any]) -> Values:
        """Add up the value at each hallucinated word's own threshold."""
        sums: Values = np.einsum("tr,tr->r", self.hits, values, dtype=float)
        return sums

    @cached_property
    def _precision(self) -> Values:
        precision: Values = self.found / np.maximum(self.found + self.alarms, 1)
        return precision

    def pr_auc(self) -> Values:
        envelope = np.maximum.accumulate(self._precision[::-1])[::-1]
        return ratio(self._over_hits(envelope), self.positives)

    def best_f1(self) -> Values:
        f1 = 2 * self.found / np.maximum(self.found + self.alarms + self.positives, 1)
        return np.where(self.positives > 0, f1.max(axis=0), np.nan)

    def average_precision(self) -> Values:
        return ratio(self._over_hits(self._precision), self.positives)

    def roc_auc_strict(self) -> Values:
        return ratio(self.pairs - self._over_hits(self.alarms), self.pairs)

    def roc_auc(self) -> Values:
        return ratio(self.pairs - self._over_hits(self.alarms + self.clean_above) / 2, self.pairs)


def resampled_outputs(gold: ArrayLike, scores: ArrayLike, counts: Counts) -> dict[str, Values]:
    """Return the two metrics that whole outputs have, in each resample.

    As in scikit-learn, the average precision is 0 where the gold has no yes.
    """
    names = ("roc_auc", "average_precision")
    values = resampled_detection(gold, scores, np.arange(len(counts)), counts, names)
    return values | {"average_precision": np.nan_to_num(values["average_precision"])}


def average_precision_of_outputs(gold: Indices, probabilities: Values) -> float:
    """Return the average precision. As in scikit-learn, it is 0 if the gold has no yes."""
    return detection_metrics(gold, probabilities)["average_precision"] or 0.0


def _squared_errors(gold: Indices, probabilities: Values) -> Values:
    """Return each squared error. Huge values would spell out the gold in the digits of the mean."""
    if probabilities.min() < -LEEWAY or probabilities.max() > 1 + LEEWAY:
        raise Undefined("some probabilities are outside 0 to 1")
    return (probabilities - gold) ** 2


def brier(gold: Indices, probabilities: Values) -> float:
    return float(_squared_errors(gold, probabilities).mean())


def resampled_brier(gold: Indices, probabilities: Values, counts: Counts) -> Values:
    return resampled_mean(_squared_errors(gold, probabilities), counts)


_AVERAGE_PRECISION = from_curve(
    "average_precision",
    kind="words",
    title="Average precision",
    description="As scikit-learn computes it.",
    needs=(PROBABILITIES,),
)
_ROC_AUC = from_curve(
    "roc_auc",
    kind="words",
    title="ROC AUC",
    description="The area under the ROC curve, in which a tie counts a half.",
    needs=(PROBABILITIES,),
)
METRICS = [
    _AVERAGE_PRECISION,
    replace(
        _AVERAGE_PRECISION,
        kind="binary",
        compute=average_precision_of_outputs,
        resample=resampled_outputs,
    ),
    _ROC_AUC,
    replace(_ROC_AUC, kind="binary", resample=resampled_outputs),
    from_curve(
        "pr_auc",
        kind="words",
        title="PR AUC",
        description=(
            "The area under the precision-recall curve, "
            "with the best precision at each recall or more."
        ),
        version="1,interpolated",
    ),
    from_curve(
        "best_f1",
        kind="words",
        title="Best F1",
        description="The highest F1 over all thresholds.",
    ),
    from_curve(
        "roc_auc_strict",
        kind="words",
        title="Strict ROC AUC",
        description=(
            "The share of pairs of a hallucinated and a clean word that are ordered right. "
            "A tie counts 0."
        ),
    ),
    Metric(
        name="brier",
        kind="binary",
        title="Brier score",
        description="The mean squared distance of the probabilities from the labels.",
        higher_is_better=False,
        needs=(PROBABILITIES,),
        compute=brier,
        resample=resampled_brier,
    ),
]
