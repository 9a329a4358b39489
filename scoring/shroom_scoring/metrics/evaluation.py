"""Running metrics so that one that fails is only undefined."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.metrics import PROBABILITIES, VOTES, Metric, Undefined
from shroom_scoring.metrics.counts import Counts, Indices, Values, resampled_mean

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pairing:
    """Gold and predictions as metrics take them, with one entry for each datapoint."""

    gold: Any
    predictions: Any
    shares: Any = None
    """What stands for the gold if a metric needs votes, where that differs."""
    probabilities: Any = None
    """What stands for the predictions if a metric needs probabilities, where that differs."""
    _scores: dict[str, list[float]] = field(default_factory=dict, init=False, compare=False)

    def arguments(self, metric: Metric) -> tuple[Any, Any]:
        gold, predictions = self.gold, self.predictions
        if VOTES in metric.needs and self.shares is not None:
            gold = self.shares
        if PROBABILITIES in metric.needs and self.probabilities is not None:
            predictions = self.probabilities
        return gold, predictions

    def value(self, metric: Metric) -> float:
        """Return the metric's value, or raise `Undefined` whatever went wrong."""
        if metric.compute is None:
            raise Undefined(metric.missing or "it has no function to compute it")
        try:
            if metric.of_datapoint:
                scores = list(map(metric.of_datapoint, *self.arguments(metric)))
                value, self._scores[metric.name] = fmean(scores), scores
            else:
                value = float(metric.compute(*self.arguments(metric)))
        except Undefined:
            raise
        except Exception as error:
            logger.exception("The metric %s failed.", metric.name)
            # Participants read the reason, and an error's own message might quote the gold.
            raise Undefined(f"it failed with {type(error).__name__}") from error
        if not math.isfinite(value):
            raise Undefined("its result is not a finite number")
        return value

    def resampled(self, metrics: Iterable[Metric], counts: Counts) -> dict[str, Values]:
        """Return each metric in each resample, with NaN where it is undefined or fails."""
        by_function: dict[object, dict[str, Values]] = {}
        results = {}
        for metric in metrics:
            if metric.name not in by_function.get(metric.resample, ()):
                by_function[metric.resample] = self._resample(metric, counts)
            results[metric.name] = by_function[metric.resample][metric.name]
        return results

    def _resample(self, metric: Metric, counts: Counts) -> dict[str, Values]:
        undefined = {metric.name: np.full(counts.shape[1], np.nan)}
        if metric.compute is None:
            return undefined
        if metric.of_datapoint:
            with suppress(Undefined):
                if metric.name not in self._scores:
                    self.value(metric)
                return {metric.name: resampled_mean(self._scores[metric.name], counts)}
            return undefined
        if metric.resample is None:
            return {metric.name: _one_by_one(metric.compute, *self.arguments(metric), counts)}
        try:
            values = metric.resample(*self.arguments(metric), counts)
            by_name = values if isinstance(values, Mapping) else {metric.name: values}
            return undefined | {name: _checked(each, counts) for name, each in by_name.items()}
        except Undefined:
            return undefined
        except Exception:
            logger.exception("The metric %s failed on resamples.", metric.name)
            return undefined

    def hits(self, metric: Metric) -> NDArray[np.bool_] | None:
        """Return which datapoints are right, or None if the metric doesn't tell or fails to."""
        if metric.hits is None:
            return None
        try:
            hits = np.asarray(metric.hits(*self.arguments(metric)), dtype=bool)
            return hits.reshape(len(self.gold))
        except Exception:
            logger.exception("The metric %s failed to give its hits.", metric.name)
            return None


def _one_by_one(
    compute: Callable[[Any, Any], float], gold: Any, predictions: Any, counts: Counts
) -> Values:
    values = np.full(counts.shape[1], np.nan)
    for column, times in enumerate(counts.T):
        drawn = np.repeat(np.arange(len(times)), times)
        with suppress(Exception):  # a resample may lack what the metric needs, such as a yes
            values[column] = compute(_take(gold, drawn), _take(predictions, drawn))
    return _checked(values, counts)


def _take(entries: Any, positions: Indices) -> Any:
    if isinstance(entries, np.ndarray):
        return entries[positions]
    return [entries[position] for position in positions]


def _checked(values: Any, counts: Counts) -> Values:
    """Return one number for each resample, with NaN for an infinite one."""
    numbers = np.asarray(values, dtype=float).reshape(counts.shape[1])
    return np.where(np.isfinite(numbers), numbers, np.nan)
