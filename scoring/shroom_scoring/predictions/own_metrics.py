"""Computing a task's own metrics, which are functions of two pandas DataFrames.

Whoever calls `OwnScorer.score` or `OwnScorer.resample` runs the task's code. A site does so only in
a capped process, and `with_own_metrics` only for code that was read from the caller's own disk.
"""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.nesting import value_at
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.metrics import pending_warning, undefined_warning
from shroom_scoring.kinds.task import LocalMetric, OwnMetric
from shroom_scoring.limits import Limits
from shroom_scoring.metrics import Undefined
from shroom_scoring.metrics.counts import Indices, Values
from shroom_scoring.predictions.files import Predictions
from shroom_scoring.predictions.scores import Result
from shroom_scoring.problems import Problem, printable, shorten
from shroom_scoring.uncertainty.resamples import RESAMPLES, Resampled, Sampling, undefined_values

logger = logging.getLogger(__name__)

Function = Callable[[Any, Any], Any]

ALWAYS_FAILS = "it fails on every resample"
_RESAMPLES_TIMED = 5
"""How many resamples are computed before their pace is judged."""


@dataclass(frozen=True)
class OwnScorer:
    """One of a task's own metrics, with the rows that it scores. It holds only plain data."""

    metric: OwnMetric
    gold: list[Fields]
    predictions: list[Fields]
    free_columns: list[str]
    """The gold's columns that have no role, so that nothing has checked their types."""
    group_column: str
    sampling: Sampling

    @classmethod
    def of(
        cls, metric: OwnMetric, dataset: Dataset, predictions: Predictions, seed: str
    ) -> "OwnScorer":
        """Line up a labelled dataset with its predictions. `seed` is that of its resamples."""
        kind, column = dataset.kind, dataset.kind.schema.group_column if dataset.groups else ""
        gold = []
        for item in dataset.items:
            row = (item.extra or {}) | kind.export(item.inputs, item.gold)
            group = {column: value_at(row, column)} if column else {}
            gold.append(row | group | kind.gold_cells(item.gold or {}))
        free = {name for item in dataset.items for name in item.extra or ()}
        return cls(
            metric=metric,
            gold=gold,
            predictions=[kind.predicted_cells(predictions[item.key]) for item in dataset.items],
            free_columns=sorted(free - {column}),
            group_column=column,
            sampling=Sampling.of(len(gold), dataset.groups, seed),
        )

    def score(self) -> float:
        """Return the metric's value, or raise `Undefined` whatever went wrong."""
        frames = self._frames()
        with self._function() as function:
            return _finite(function(*frames))

    def resample(
        self, value: float, start: int, seconds: float, stop_after: float = math.inf
    ) -> list[float]:
        """Return the metric in the resamples from number `start` on, with NaN where it fails.

        `value` is its score. It returns what it has after `stop_after` seconds, and raises
        `Undefined` if all resamples together would take over `seconds`.
        """
        sampling, values = self.sampling, list[float]()
        gold, predictions = (frame.take(sampling.places) for frame in self._frames())
        with self._function() as function:
            centre = _finite(function(gold.copy(), predictions.copy())) if sampling.is_sample else 0
            began = time.monotonic()
            for times in sampling.group_counts.T[start:]:
                values.append(math.nan)
                frames = self._drawn(gold, predictions, times[sampling.groups])
                with suppress(Exception):  # a resample may lack what the metric needs
                    values[-1] = _finite(function(*frames))
                spent = time.monotonic() - began
                is_timed = len(values) >= _RESAMPLES_TIMED or spent > stop_after
                if is_timed and (needed := spent / len(values) * RESAMPLES) > seconds:
                    text = f"{RESAMPLES:,} resamples would take about {needed:,.0f} seconds"
                    raise Undefined(f"{text}, and the limit is {seconds:,.0f}")
                if spent > stop_after:
                    break
        if sampling.is_sample:
            return list(sampling.scaled(np.array(values), centre, value).tolist())
        return values

    def _frames(self) -> tuple[Any, Any]:
        """Return the gold and the predictions, with numbers as numbers even from a CSV file."""
        try:
            import pandas  # slow to import, so scoring does without it
        except ModuleNotFoundError:
            raise Undefined("it needs pandas, which `pip install pandas` adds") from None

        gold = pandas.DataFrame(self.gold)
        for column in self.free_columns:
            with suppress(ValueError, TypeError):
                gold[column] = pandas.to_numeric(gold[column])
        return gold, pandas.DataFrame(self.predictions, index=gold.index)

    def _drawn(self, gold: Any, predictions: Any, times: Indices) -> tuple[Any, Any]:
        """Repeat each row as often as it was drawn, with each copy of a group as a new group."""
        places = np.repeat(np.arange(len(times)), times)
        copies = np.arange(len(places)) - np.searchsorted(places, places)
        # A stable sort keeps the rows within each copy of a group in their order.
        order = np.argsort(copies, kind="stable")
        places, copies = places[order], copies[order]
        gold, predictions = (f.take(places).reset_index(drop=True) for f in (gold, predictions))
        if self.group_column:
            names = gold[self.group_column]
            if names.dtype.kind in "iuf":
                renamed = names + copies * (names.max() - names.min() + 1)
            else:
                renamed = [
                    f"{name} #{n}" if n else name for name, n in zip(names, copies, strict=True)
                ]
            gold[self.group_column] = renamed
        return gold, predictions

    @contextmanager
    def _function(self) -> Iterator[Function]:
        """Run the metric's file and yield its function. Any error becomes `Undefined`."""
        metric, module = self.metric, ModuleType(f"own_metric_{self.metric.digest}")
        sys.modules[module.__name__] = module  # dataclasses and pickle look a module up there
        try:
            with redirect_stdout(sys.stderr):  # what it prints must stay out of a command's JSON
                exec(compile(metric.code, metric.file_name, "exec"), vars(module))
                yield getattr(module, metric.function_name)
        except Undefined:
            raise
        except (Exception, SystemExit) as error:
            logger.exception("The metric in %s failed.", metric.file_name)
            # Participants read the reason, and an error's own message might quote the gold.
            name = shorten(printable(type(error).__name__))
            raise Undefined(f"it failed with {name}") from error
        finally:
            sys.modules.pop(module.__name__, None)


def _finite(result: Any) -> float:
    if not math.isfinite(result):
        raise Undefined("its result is not a finite number")
    return float(result)


def no_interval_warning(title: str, reason: object) -> Problem:
    return Problem(code="no-interval", text=f"{title} has no interval, as {reason}.")


def with_own_metrics(
    result: Result, resampled: Resampled, dataset: Dataset, predictions: Predictions
) -> tuple[Result, Resampled]:
    """Complete an offline score with the task's own metrics, which run in this process."""
    metrics, values = dict(resampled.metrics), dict(resampled.values)
    warnings = list(result.warnings)
    for metric in dataset.kind.metrics.own:
        warnings.remove(pending_warning(metric.title))
        own = dataset.kind.task.own_metrics[metric.name]
        try:
            if not isinstance(own, LocalMetric):
                text = "code runs only from a file on your own disk, beside the task file"
                raise Undefined(f"{text}. The starter kit has {own.file_name}")
            scorer = OwnScorer.of(own, dataset, predictions, dataset.content_hash)
            metrics[metric.name] = value = scorer.score()
        except Undefined as reason:
            warnings.append(undefined_warning([metric.title], reason))
            continue
        try:
            values[metric.name] = _all_resamples(scorer, value)
        except Undefined as reason:
            warnings.append(no_interval_warning(metric.title, reason))
    whole = replace(resampled, metrics=metrics, values=values)
    return replace(
        result, metrics=metrics, intervals=whole.intervals, warnings=tuple(warnings)
    ), whole


def _all_resamples(scorer: OwnScorer, value: float) -> Values:
    if not scorer.sampling.has_spread:
        return undefined_values()
    values = np.array(scorer.resample(value, 0, Limits.from_environment().metric_seconds))
    if np.isnan(values).all():
        raise Undefined(ALWAYS_FAILS)
    return values
