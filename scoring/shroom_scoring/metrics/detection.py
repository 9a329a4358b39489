"""Metrics of a ranking of words, all read off one curve of hits by threshold."""

import numpy as np
from numpy.typing import ArrayLike

from shroom_scoring.metrics import Metric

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
    """All are None if nothing is hallucinated, and the ROC areas also if everything is."""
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
