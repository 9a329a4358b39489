"""A task's metrics, and scoring with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.task import OwnMetric, Task
from shroom_scoring.metrics import CLASSES, PROBABILITIES, VOTES, Metric, Undefined
from shroom_scoring.metrics.counts import Counts, Values
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.metrics.registry import metric_named, metrics_of
from shroom_scoring.problems import Findings, Problem

Pairings = dict[str, Pairing]
"""Gold and predictions as metrics take them, keyed by a prefix such as `intrinsic_`, or by ""."""
Pair = Callable[[Criterion, Sequence[Fields], Sequence[Any]], Pairings]
"""A function that lines up gold and predictions for metrics, as `Kind.pairings` does."""

PENDING = "pending"
"""The code of the warning that a score has while one of the task's own metrics has yet to run."""


def pending_warning(title: str) -> Problem:
    return Problem(code=PENDING, text=f"{title} is still being computed.")


def undefined_warning(titles: Sequence[str], cause: object) -> Problem:
    if len(titles) == 1:
        return Problem(
            code="undefined", text=f"{titles[0]} is undefined, as {cause}. It ranks last."
        )
    return Problem(code="undefined", text=f"{', '.join(titles)} are undefined, as {cause}.")


def metric_of(task: Task, name: str) -> Metric:
    """Return the metric that a task means by a name: its own, a built-in one or a package's."""
    if name in task.own_metrics:
        return _as_metric(name, task.own_metrics[name])
    return metric_named(name, task.kind_name)


def _as_metric(name: str, own: OwnMetric) -> Metric:
    return Metric(
        name,
        own.title or name,
        f"The task's own metric: {own.function_name} in {own.file_name}, from the starter kit.",
        own.digest,
        higher_is_better=own.higher_is_better,
        missing="" if own.code else f"its file {own.file_name} didn't come with the task",
        is_own=True,
    )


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
        return tuple(each for metric in self.plain for each in self._for_each_criterion(metric))

    def _for_each_criterion(self, metric: Metric) -> tuple[Metric, ...]:
        if metric.is_own:
            return (metric,)
        return tuple(
            replace(
                metric,
                name=self.prefix(criterion) + metric.name,
                title=f"{criterion.heading} {metric.title}",
            )
            for criterion in self.criteria
        )

    @property
    def own(self) -> list[Metric]:
        """The task's own metrics that have their code. `evaluate` leaves them to be computed."""
        return [metric for metric in self.plain if metric.is_own and not metric.missing]

    @property
    def ordinary(self) -> tuple[Metric, ...]:
        """The plain metrics that any process may compute, which are all but the task's own."""
        return tuple(metric for metric in self.plain if not metric.is_own)

    def about(self, criterion: Criterion) -> "TaskMetrics":
        """Return the ordinary metrics of one criterion, under the same names."""
        return replace(self, plain=self.ordinary, criteria=(criterion,))

    def only(self, metric: Metric) -> "TaskMetrics":
        """Return metrics that compute this one, and spare the work of the others."""
        return replace(self, plain=tuple(m for m in self.plain if metric.name.endswith(m.name)))

    def prefix(self, criterion: Criterion) -> str:
        """Return what stands before the names of a criterion's metrics."""
        return f"{criterion.name}_" if len(self.task.criteria) > 1 else ""

    @property
    def ranking(self) -> tuple[Metric, ...]:
        """The metrics that usually rank boards: the first two, or the first for each criterion."""
        own = self.plain[:1] if self.plain and self.plain[0].is_own else ()
        return (*own, *self.criterion_rankings) if self.criterion_rankings else self._on_boards[:2]

    @property
    def criterion_rankings(self) -> tuple[Metric, ...]:
        """The metric that ranks each criterion, if there are several."""
        if len(self.criteria) < 2 or not self.ordinary:
            return ()
        return self._for_each_criterion(self.ordinary[0])

    def criterion_of(self, metric: str) -> str:
        """Return the criterion that a metric's name starts with, or "" if it starts with none."""
        if metric in self.task.own_metrics:
            return ""
        names = (c.name for c in self.criteria if (p := self.prefix(c)) and metric.startswith(p))
        return max(names, key=len, default="")

    def first_by_criterion(self, metrics: Sequence[str]) -> dict[str, str]:
        """Return, by the name of each of several criteria, the first of these metrics about it."""
        first = {self.criterion_of(metric): metric for metric in reversed(metrics)}
        return {each.name: first[each.name] for each in self.criteria if each.name in first}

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
        """Return every metric that the task could name: its own, and the installed ones."""
        own = [_as_metric(*each) for each in self.task.own_metrics.items()]
        installed = metrics_of(self.task.kind_name)
        return own + [metric for metric in installed if not self.unmet_requirements(metric)]

    def paired(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Pairings:
        return {
            self.prefix(criterion) + prefix: pairing
            for criterion in self.criteria
            for prefix, pairing in self.pair(criterion, gold, predictions).items()
        }

    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> dict[str, float | None]:
        return self.values(self.paired(gold, predictions), findings)

    def values(self, pairings: Pairings, findings: Findings) -> dict[str, float | None]:
        """Compute every metric. An undefined one is None, with a warning that explains it."""
        titles = {metric.name: metric.title for metric in self}
        values: dict[str, float | None] = dict.fromkeys(titles)
        undefined: dict[str, list[str]] = {}
        for prefix, pairing in pairings.items():
            for metric in self.ordinary:
                name = prefix + metric.name
                try:
                    values[name] = pairing.value(metric)
                except Undefined as reason:
                    values[name] = None
                    if name in titles:
                        undefined.setdefault(str(reason), []).append(titles[name])
        for metric in self.plain:
            if metric.is_own and metric.missing:
                undefined.setdefault(metric.missing, []).append(metric.title)
        findings.warn.extend(undefined_warning(names, cause) for cause, names in undefined.items())
        findings.warn.extend(pending_warning(metric.title) for metric in self.own)
        return values

    def resample(self, pairings: Pairings, counts: Counts) -> dict[str, Values]:
        """Compute every metric in each resample of the items."""
        own = {each.name: np.full(counts.shape[1], np.nan) for each in self.plain if each.is_own}
        return own | {
            prefix + name: values
            for prefix, pairing in pairings.items()
            for name, values in pairing.resampled(self.ordinary, counts).items()
        }

    def hits(self, pairings: Pairings) -> dict[str, NDArray[np.bool_]]:
        """Return which items are right, for each metric that is the share of such items.

        Those metrics get an exact significance test.
        """
        return {
            prefix + metric.name: hits
            for prefix, pairing in pairings.items()
            for metric in self.plain
            if (hits := pairing.hits(metric)) is not None
        }
