"""The part of a kind that follows from its task's metrics."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.judging import Mask
from shroom_scoring.kinds.task import Task
from shroom_scoring.metrics import CLASSES, PROBABILITIES, VOTES, Metric, Undefined, ordered_values
from shroom_scoring.metrics.counts import Counts, Values
from shroom_scoring.metrics.registry import metric_named, metrics_of
from shroom_scoring.metrics.running import Pairing
from shroom_scoring.problems import Findings


class Measuring(ABC):
    usual_metrics: ClassVar[tuple[str, ...]] = ()
    """The metrics of a task that names none."""

    task: Task
    only: str

    @cached_property
    def plain_metrics(self) -> tuple[Metric, ...]:
        """The task's metrics as it names them, with no criterion in front."""
        names = self.task.metrics or self.usual_metrics
        return tuple(metric_named(name, self.task.kind_name) for name in names)

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        """The metrics on boards, each once for each criterion. `evaluate` may give further ones."""
        if len(self.task.criteria) < 2:
            return self.plain_metrics
        return tuple(
            replace(
                metric,
                name=self.prefix(criterion.name) + metric.name,
                title=f"{criterion.heading} {metric.title}",
            )
            for metric in self.plain_metrics
            for criterion in self.task.criteria
            if self.only in ("", criterion.name)
        )

    def prefix(self, criterion: str) -> str:
        """Return what stands before the names of a criterion's metrics."""
        return f"{criterion}_" if len(self.task.criteria) > 1 else ""

    @property
    def ranking(self) -> tuple[Metric, ...]:
        """The metrics that usually rank boards: the first two, or the first for each criterion."""
        return self.criterion_rankings or self.metrics[:2]

    @property
    def criterion_rankings(self) -> tuple[Metric, ...]:
        """The metric that ranks each criterion, if it scores several."""
        several = len(self.task.criteria) > 1 and not self.only
        return self.metrics[: len(self.task.criteria)] if several else ()

    def ordered(self, metrics: dict[str, float | None]) -> dict[str, float | None]:
        """Put stored metrics in the order to show them in. One that they lack is None."""
        return ordered_values(self.metrics, metrics)

    def needs(self, what: str) -> bool:
        """Whether any of the task's metrics needs probabilities, votes or classes."""
        return any(what in metric.needs for metric in self.plain_metrics)

    @property
    def needs_probabilities(self) -> bool:
        return self.needs(PROBABILITIES)

    def lacks(self, metric: Metric) -> list[str]:
        """Return what a metric needs and the task doesn't have."""
        task = self.task
        has_votes = bool(task.criteria) and all(c.votes or c.probability for c in task.criteria)
        has = {
            PROBABILITIES: task.probabilities,
            VOTES: has_votes or "votes" in task.fields,
            CLASSES: bool(task.classes),
        }
        return [need for need in metric.needs if not has.get(need)]

    def offered_metrics(self) -> list[Metric]:
        """Return every installed metric that the task could name."""
        return [metric for metric in metrics_of(self.task.kind_name) if not self.lacks(metric)]

    def pairings(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> dict[str, Pairing]:
        """Return what metrics are computed on, by the prefix that their names then get."""
        return {"": Pairing(gold, predictions)}

    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> dict[str, float | None]:
        """Compute every metric. An undefined one is None, with a warning that explains it."""
        titles = {metric.name: metric.title for metric in self.metrics}
        values: dict[str, float | None] = dict.fromkeys(titles)
        undefined: dict[str, list[str]] = {}
        for prefix, pairing in self.pairings(gold, predictions).items():
            for metric in self.plain_metrics:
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
            for prefix, pairing in self.pairings(gold, predictions).items()
            for name, values in pairing.resampled(self.plain_metrics, counts).items()
        }

    def hits(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> dict[str, Mask]:
        """Return which items are right, for each metric that is the share of such items.

        Those metrics get an exact significance test.
        """
        if not any(metric.hits for metric in self.plain_metrics):
            return {}
        return {
            prefix + metric.name: hits
            for prefix, pairing in self.pairings(gold, predictions).items()
            for metric in self.plain_metrics
            if (hits := pairing.hits(metric)) is not None
        }
