"""What a kind offers to the analysis pages, in a form that is common to all kinds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.metrics import TaskMetrics
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.metrics.counts import Indices

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]

AGREEMENT = "Annotator agreement"


@dataclass(frozen=True, kw_only=True)
class Judged:
    """Gold and predictions for each unit (output, word or character) of all datapoints."""

    sizes: Indices
    """How many units each datapoint has. The other arrays have one entry for each unit."""
    labels: Mask
    shares: Numbers
    """The share of annotators who saw a hallucination in each unit."""
    flags: Mask
    """The system's labels."""
    probabilities: Numbers
    gold_answers: NDArray[Any] | None = None
    answers: NDArray[Any] | None = None
    """The gold's and the system's classes, by position, or their ratings. None for yes or no."""

    @classmethod
    def nothing(cls, datapoints: int) -> "Judged":
        """Return what stands for datapoints whose answers can't be told right from wrong."""
        no_flags, no_numbers = np.zeros(0, dtype=bool), np.zeros(0)
        return cls(
            sizes=np.zeros(datapoints, dtype=np.intp),
            labels=no_flags,
            shares=no_numbers,
            flags=no_flags,
            probabilities=no_numbers,
        )

    @property
    def is_empty(self) -> bool:
        return not len(self.labels)

    @cached_property
    def wrong(self) -> Mask:
        return (
            self.flags ^ self.labels if self.answers is None else self.verdicts != self.gold_answers
        )

    @property
    def verdicts(self) -> NDArray[Any]:
        """What the system says of each unit: its class, or else whether it is flagged."""
        return self.flags if self.answers is None else self.answers

    @cached_property
    def items(self) -> Indices:
        """The position of each unit's datapoint."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def sum_by_item(self, values: Mask | Numbers) -> Numbers:
        return np.bincount(self.items, values, len(self.sizes)).astype(float)

    def mean_by_item(self, values: Mask | Numbers) -> Numbers:
        return self.sum_by_item(values) / np.maximum(self.sizes, 1)


def side_by_side(parts: Sequence[Judged]) -> Judged:
    """Join the judgements of several criteria, so that a datapoint has their units in turn."""

    parts = [part for part in parts if not part.is_empty] or parts[:1]

    has_classes = parts[0].answers is not None and not parts[0].is_empty

    def joined(name: str) -> NDArray[Any]:
        return np.column_stack([getattr(part, name) for part in parts]).ravel()

    return Judged(
        sizes=parts[0].sizes * len(parts),
        labels=joined("labels"),
        shares=joined("shares"),
        flags=joined("flags"),
        probabilities=joined("probabilities"),
        gold_answers=joined("gold_answers") if has_classes else None,
        answers=joined("answers") if has_classes else None,
    )


@dataclass(frozen=True)
class Aspect:
    """A slice that isn't a set of datapoints, such as the intrinsic hallucinations."""

    group: str
    name: str
    prefix: str
    """The prefix of this aspect's metrics, as in `intrinsic_pr_auc`."""
    size: int
    """How many datapoints show it."""


@dataclass(frozen=True, kw_only=True)
class PilotCase:
    """A datapoint as the pilot study reads it. A field that wasn't annotated is None."""

    task: str
    label: bool
    against_source: bool | None
    against_target: bool | None
    is_fluent: bool | None


@dataclass(frozen=True)
class Analysis:
    """How one criterion of a task is studied. A built-in kind's subclass adds its own slices."""

    schema: TaskSchema
    criterion: Criterion
    metrics: TaskMetrics
    """The metrics of that criterion alone."""
    judge: Callable[[Sequence[Fields], Sequence[Any]], Judged]
    """Lines up gold and predictions unit by unit, for curves and lists of errors."""

    can_judge: bool = True
    """Whether `judge` tells right labels from wrong. If not, it gives `Judged.nothing`."""

    @property
    def has_pilot_study(self) -> bool:
        return False

    def pilot_cases(self, inputs: Sequence[Fields], gold: Sequence[Fields]) -> list[PilotCase]:
        return []

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        """Return a datapoint's slice in each group. Slices by length are added for all kinds."""
        return {}

    def aspects(self, gold: Sequence[Fields]) -> list[Aspect]:
        """Return the slices that aren't sets of datapoints. Scoring gives their metrics."""
        return []

    def by_class(
        self, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, tuple[list[int], list[Fields], list[Any]]]:
        """Return, by class, the positions of the datapoints whose gold has it.

        Their gold and their predictions follow, without the labels of other classes.
        """
        return {}


def agreement_band(shares: Numbers) -> str:
    """Name a text's slice of agreement, by the mean majority on the units that anybody marked."""
    marked = shares[shares > 0]
    majority = np.maximum(marked, 1 - marked).mean() if len(marked) else 1
    if majority >= 0.9:
        return "90% or more agree"
    return "75% to 90% agree" if majority >= 0.75 else "50% to 75% agree"
