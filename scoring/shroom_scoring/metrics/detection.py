"""Metrics of a ranking of words, all read off one curve of hits by threshold."""

import numpy as np
from numpy.typing import ArrayLike

from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.counts import (
    Counts,
    Indices,
    Values,
    column_blocks,
    ratio,
    running_totals,
    steps,
)

PR_AUC = Metric(
    "pr_auc",
    "PR AUC",
    "The area under the precision-recall curve, with the best precision at each recall or more.",
    version="1,interpolated",
)
BEST_F1 = Metric("best_f1", "Best F1", "The highest F1 over all thresholds.", version="1")
ROC_AUC_STRICT = Metric(
    "roc_auc_strict",
    "Strict ROC AUC",
    "The share of pairs of a hallucinated and a clean word that are ordered right. A tie counts 0.",
    version="1",
)
AVERAGE_PRECISION = Metric(
    "average_precision", "Average precision", "As scikit-learn computes it.", version="1"
)
ROC_AUC = Metric("roc_auc", "ROC AUC", "The usual one, in which a tie counts a half.", version="1")
METRICS = (PR_AUC, BEST_F1, ROC_AUC_STRICT, AVERAGE_PRECISION, ROC_AUC)


def detection_metrics(gold: ArrayLike, scores: ArrayLike) -> dict[str, float | None]:
    """Return every metric of how well the scores rank the hallucinated words.

    All are None if no word is hallucinated, and the ROC areas also if every word is. Every scoring
    job runs this, so it doesn't use scikit-learn, which is slow to import.
    """
    labels = np.asarray(gold, dtype=bool)
    values: dict[str, float | None] = {metric.name: None for metric in METRICS}
    if not (positives := int(labels.sum())):
        return values
    _, level = np.unique(-np.asarray(scores, dtype=float), return_inverse=True)
    hits = np.bincount(level, weights=labels)
    misses = np.bincount(level, weights=~labels)
    found, flagged = hits.cumsum(), (hits + misses).cumsum()
    precision = found / flagged
    values[PR_AUC.name] = float(
        (hits * np.maximum.accumulate(precision[::-1])[::-1]).sum() / positives
    )
    values[BEST_F1.name] = float((2 * found / (flagged + positives)).max())
    values[AVERAGE_PRECISION.name] = float((hits * precision).sum() / positives)
    if negatives := labels.size - positives:
        ordered, tied = (hits * (negatives - misses.cumsum())).sum(), (hits * misses).sum()
        values[ROC_AUC_STRICT.name] = float(ordered / (positives * negatives))
        values[ROC_AUC.name] = float((ordered + tied / 2) / (positives * negatives))
    return values


def resampled_detection(
    gold: ArrayLike, scores: ArrayLike, items: Indices, counts: Counts
) -> dict[str, Values]:
    """Return every metric in each resample of whole items. `items` holds each word's item.

    Only the thresholds at which a hallucinated word is found can change a metric.
    """
    labels, descending = np.asarray(gold, dtype=bool), -np.asarray(scores, dtype=float)
    if not labels.any():
        return {metric.name: np.full(counts.shape[1], np.nan) for metric in METRICS}
    order = np.argsort(descending, kind="stable")
    marked, clean = order[labels[order]], order[~labels[order]]
    levels = np.unique(descending[marked])
    marked_ends = np.searchsorted(descending[marked], levels, "right")
    sides = [np.searchsorted(descending[clean], levels, side) for side in ("left", "right")]
    clean_ends = np.r_[np.column_stack(sides).ravel(), len(clean)]
    blocks = []
    for block in column_blocks(counts, len(labels)):
        found = running_totals(block.take(items[marked], axis=0), marked_ends).astype(float)
        alarms = running_totals(block.take(items[clean], axis=0), clean_ends).astype(float)
        blocks.append(_from_totals(found, alarms[:-1:2], alarms[1::2], alarms[-1]))
    return {m.name: np.concatenate([block[m.name] for block in blocks]) for m in METRICS}


def _from_totals(
    found: Values, clean_above: Values, alarms: Values, negatives: Values
) -> dict[str, Values]:
    """Compute the metrics from counts of words that have a row for each threshold.

    `clean_above` counts the clean words above the threshold, and `alarms` those at it too.
    """
    hits, positives = steps(found), found[-1]
    precision = found / np.maximum(found + alarms, 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    best_f1 = (2 * found / np.maximum(found + alarms + positives, 1)).max(axis=0)
    ordered = (hits * (negatives - alarms)).sum(axis=0)
    tied = (hits * (alarms - clean_above)).sum(axis=0)
    return {
        PR_AUC.name: ratio((hits * envelope).sum(axis=0), positives),
        BEST_F1.name: np.where(positives > 0, best_f1, np.nan),
        ROC_AUC_STRICT.name: ratio(ordered, positives * negatives),
        AVERAGE_PRECISION.name: ratio((hits * precision).sum(axis=0), positives),
        ROC_AUC.name: ratio(ordered + tied / 2, positives * negatives),
    }
