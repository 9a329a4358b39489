"""Metrics for several classes, as in scikit-learn. Each side is an array of classes' positions."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shroom_scoring.metrics import Metric, confusion
from shroom_scoring.metrics.counts import Counts, Indices, Values


class Tally(NamedTuple):
    """For each class (a row) and resample (a column), how many datapoints have that class."""

    gold: Values
    predicted: Values
    hits: Values

    @classmethod
    def of(cls, gold: Indices, predictions: Indices, counts: Counts) -> "Tally":
        classes = np.union1d(gold, predictions)
        masks = (
            [gold == each for each in classes],
            [predictions == each for each in classes],
            [(gold == each) & (predictions == each) for each in classes],
        )
        return cls(*(np.array([counts[m].sum(axis=0) for m in each], float) for each in masks))

    @property
    def f1(self) -> Values:
        return _share(2 * self.hits, self.gold + self.predicted)

    def mean(self, by_class: Values) -> Values:
        """Average over the classes that either side has."""
        return _share(by_class.sum(axis=0), np.count_nonzero(self.gold + self.predicted, axis=0))


def _share(part: Values, whole: Values | Indices) -> Values:
    quotients: Values = np.divide(part, whole, out=np.zeros(part.shape), where=whole != 0)
    return quotients


def _weighted_f1(tally: Tally) -> Values:
    return _share((tally.f1 * tally.gold).sum(axis=0), tally.gold.sum(axis=0))


def _balanced_accuracy(tally: Tally) -> Values:
    return _share(_share(tally.hits, tally.gold).sum(axis=0), np.count_nonzero(tally.gold, axis=0))


def _mcc(tally: Tally) -> Values:
    gold, predicted, hits = tally
    size = gold.sum(axis=0)
    spread = (size**2 - (gold**2).sum(axis=0)) * (size**2 - (predicted**2).sum(axis=0))
    return _share(hits.sum(axis=0) * size - (gold * predicted).sum(axis=0), np.sqrt(spread))


def _metric(formula: Callable[[Tally], Values], name: str, title: str, description: str) -> Metric:
    def resample(gold: Indices, predictions: Indices, counts: Counts) -> Values:
        return formula(Tally.of(gold, predictions, counts))

    def compute(gold: Indices, predictions: Indices) -> float:
        return float(resample(gold, predictions, np.ones((len(gold), 1), dtype=np.uint8))[0])

    return Metric(name, title, description, kind="classes", compute=compute, resample=resample)


METRICS = [
    *(replace(each, kind="classes") for each in confusion.METRICS if each.name == "accuracy"),
    _metric(
        lambda tally: tally.mean(tally.f1),
        "macro_f1",
        "Macro-F1",
        "The mean of the classes' F1.",
    ),
    _metric(
        _weighted_f1,
        "weighted_f1",
        "Weighted F1",
        "The mean of the classes' F1, each weighted by its number of datapoints in the gold.",
    ),
    _metric(
        lambda tally: tally.mean(_share(tally.hits, tally.predicted)),
        "macro_precision",
        "Macro precision",
        "The mean over classes of the share of their predictions that are right.",
    ),
    _metric(
        lambda tally: tally.mean(_share(tally.hits, tally.gold)),
        "macro_recall",
        "Macro recall",
        "The mean over classes of the share of their datapoints that were found.",
    ),
    _metric(
        _balanced_accuracy,
        "balanced_accuracy",
        "Balanced accuracy",
        "The mean recall of the classes that the gold has.",
    ),
    _metric(
        _mcc,
        "mcc",
        "MCC",
        "Matthews' correlation of the classes. It is 0 if either side is constant.",
    ),
]
