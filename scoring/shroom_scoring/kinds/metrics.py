"""A task's metrics, and scoring with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.task import Task
from shroom_scoring.metrics import CLASSES, PROBABILITIES, VOTES, Metric, Undefined
from shroom_scoring.metrics.counts import Counts, Values
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.metrics.registry import metrics_of
from shroom_scoring.problems import Findings

Pair = Callable[[Criterion, Sequence[Fields], Sequence[Any]], dict[str, Pairing]]
"""A function that lines up gold and predictions for metrics, as `Kind.pairings` does."""


@dataclass(frozen=True)
class TaskMetrics(Sequence[Metric]):
    """The metrics on a task's boards: each of those that it names, once for each criterion."""

    task: Task = field(compare=False)
    plain: tuple[Metric, ...]
    """The metrics as the task names them, with no criterion in front."""
    criteria: tuple[Criterion, ...] = field(compare=False)
    pair: Pair = field(compare=False)

    def __getitem__(self, index: Any) -> Any:
        return self._on_boards[index]

    def __iter__(self) -> Iterator[Metric]:
        return iter(self._on_boards)

    def __len__(self) -> int:
        return len(self._on_boards)

    @cached_property
    def _on_boards(self) -> tuple[Metric, ...]:
        if len(self.task.criteria) < 2:
            return self.plain
        return tuple(
            replace(
                metric,
                name=self.prefix(criterion) + metric.name,
                title=f"{criterion.heading} {metric.title}",
            )
            for metric in self.plain
            for criterion in self.criteria
        )

    def about(self, criterion: Criterion) -> "TaskMetrics":
        """Return the metrics of one criterion, under the same names."""
        return replace(self, criteria=(criterion,))

    def only(self, metric: Metric) -> "TaskMetrics":
        """Return metrics that compute this one, and spare the work of the others."""
        return replace(self, plain=tuple(m for m in self.plain if metric.name.endswith(m.name)))

    def prefix(self, criterion: Criterion) -> str:
        """Return what stands before the names of a criterion's metrics."""
        return f"{criterion.name}_" if len(self.task.criteria) > 1 else ""

    @property
    def ranking(self) -> tuple[Metric, ...]:
        """The metrics that usually rank boards: the first two, or the first for each criterion."""
        return self.criterion_rankings or self._on_boards[:2]

    @property
    def criterion_rankings(self) -> tuple[Metric, ...]:
        """The metric that ranks each criterion, if there are several."""
        return self._on_boards[: len(self.criteria)] if len(self.criteria) > 1 else ()

    def needs(self, what: str) -> bool:
        """Whether any of the task's metrics needs probabilities, votes or classes."""
        return any(what in metric.needs for metric in self.plain)

    @property
    def needs_probabilities(self) -> bool:
        return self.needs(PROBABILITIES)

    def unmet_requirements(self, metric: Metric) -> list[str]:
        """Return what a metric needs and the task doesn't have."""
        task = self.task
        has_votes = bool(task.criteria) and all(c.has_votes for c in task.criteria)
        has = {
            PROBABILITIES: task.probabilities,
            VOTES: has_votes or "votes" in task.fields,
            CLASSES: bool(task.classes),
        }
        return [need for need in metric.needs if not has.get(need)]

    def offered(self) -> list[Metric]:
        """Return every installed metric that the task could name."""
        return [
            metric
            for metric in metrics_of(self.task.kind_name)
            if not self.unmet_requirements(metric)
        ]

    def _pairings(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> dict[str, Pairing]:
        return {
            self.prefix(criterion) + prefix: pairing
            for criterion in self.criteria
            for prefix, pairing in self.pair(criterion, gold, predictions).items()
        }

    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> dict[str, float | None]:
        """Compute every metric. An undefined one is None, with a warning that explains it."""
        titles = {metric.name: metric.title for metric in self}
        values: dict[str, float | None] = dict.fromkeys(titles)
        undefined: dict[str, list[str]] = {}
        for prefix, pairing in self._pairings(gold, predictions).items():
            for metric in self.plain:
                name = prefix + metric.name
                try:
                    values[name] = pairing.value(metric)
                except Undefined as reason:
                    values[name] = None
                    if name in titles:
                        undefined.setdefault(str(reason), []).append(titles[name])
        for cause, names in undefined.items():
            if len(names) == 1:
                findings.warn("undefined", f"{names[0]} is undefined, as {cause}. It ranks last.")
            else:
                findings.warn("undefined", f"{', '.join(names)} are undefined, as {cause}.")
        return values

    def resample(
        self, gold: Sequence[Fields], predictions: Sequence[Any], counts: Counts
    ) -> dict[str, Values]:
        """Compute every metric of `evaluate` in each resample of the items."""
        return {
            prefix + name: values
            for prefix, pairing in self._pairings(gold, predictions).items()
            for name, values in pairing.resampled(self.plain, counts).items()
        }

    def hits(
        self, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, NDArray[np.bool_]]:
        """Return which items are right, for each metric that is the share of such items.

        Those metrics get an exact significance test.
        """
        if not any(metric.hits for metric in self.plain):
            return {}
        return {
            prefix + metric.name: hits
            for prefix, pairing in self._pairings(gold, predictions).items()
            for metric in self.plain
            if (hits := pairing.hits(metric)) is not None
        }
