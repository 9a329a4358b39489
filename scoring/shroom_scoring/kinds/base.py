"""The interface that each kind of task implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.datapoints import Dataset, Fields
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored
from shroom_scoring.kinds.judging import Aspect, Judged, Mask, PilotCase
from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.counts import Counts, Values
from shroom_scoring.problems import Findings


@dataclass(frozen=True)
class FieldChoice:
    """The fields that the sender says hold the predictions."""

    label: str | None = None
    probability: str | None = None


@dataclass(frozen=True)
class Facet:
    """A field with few values, to count and filter datapoints by."""

    field: str
    title: str
    is_gold: bool = False


@dataclass(frozen=True)
class Place:
    """A dataset with the split and track that its file is for, where those are known."""

    split: str | None
    track: str | None
    dataset: Dataset


class Kind(ABC):
    """The one place that knows a task's shape: its schema, its predictions and its metrics."""

    name: str
    metrics: tuple[Metric, ...]
    """The metrics on boards. The first two rank them. `evaluate` may give further ones."""
    tracks: tuple[str, ...] = ()
    """The tracks that a competition of this kind usually has."""
    spellings: tuple[str, ...] = ("release",)
    """The forms that a split can be exported in, the usual one first."""
    facets: tuple[Facet, ...] = ()

    dataset_fields: tuple[str, ...]
    """Every field name that a dataset may use, in any spelling."""
    prediction_fields: tuple[str, ...]
    input_fields: tuple[str, ...]
    """All that a participant may receive of a datapoint, gold aside."""
    text_fields: tuple[str, ...]
    output_field: str
    checkpoint_field: str
    votes_field: str
    """The part of the gold that holds the annotators' own judgements."""
    is_calibrated: bool = False
    """Whether baselines are fitted on a labelled split."""
    unit: str
    """What gets a label, in the plural: outputs, words or characters."""
    has_pilot_study: bool = False
    """Whether the kind implements `pilot_case`."""

    @property
    def ranking(self) -> tuple[Metric, ...]:
        return self.metrics[:2]

    def ordered(self, metrics: dict[str, float | None]) -> dict[str, float | None]:
        """Put stored metrics in the order to show them in, which a database doesn't keep."""
        return {m.name: metrics[m.name] for m in self.metrics} | dict(sorted(metrics.items()))

    def is_model_aware(self, track: str) -> bool:
        """Whether a new track of this name shows checkpoints."""
        return True

    def knows(self, field: str) -> bool:
        return plain_name(field) in map(plain_name, self.dataset_fields)

    def size(self, inputs: Fields) -> int:
        """Return a datapoint's number of units. Its gold and predictions fit only that number."""
        return 1

    def check_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> None:
        """Check a prediction against its datapoint, which messages call `name`."""
        return

    @abstractmethod
    def locate(self, name: str, dataset: Dataset) -> list[Place]:
        """Return the split and track that a dataset file is for, or several if it holds several."""

    @abstractmethod
    def recognizes(self, table: Table) -> bool:
        """Whether a dataset file is of this kind."""

    @abstractmethod
    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        """Read each row's inputs."""

    @abstractmethod
    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        """Read each row's gold, or return None for an unlabelled file."""

    @abstractmethod
    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        """Read each row's prediction as JSON. A faulty row gives None."""

    @abstractmethod
    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> dict[str, float | None]:
        """Compute every metric. An undefined one is None, with a warning that explains it."""

    @abstractmethod
    def resample(
        self, gold: Sequence[Fields], predictions: Sequence[Any], counts: Counts
    ) -> dict[str, Values]:
        """Compute every metric of `evaluate` in each resample of the items."""

    @abstractmethod
    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        """Line up gold and predictions unit by unit, for curves and lists of errors."""

    def hits(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> dict[str, Mask]:
        """Return which items are right, for each metric that is the share of such items.

        Those metrics get an exact significance test.
        """
        return {}

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        """Return a datapoint's slice in each group. Slices by length are added for all kinds."""
        return {}

    def aspects(self, gold: Sequence[Fields]) -> list[Aspect]:
        """Return the slices that aren't sets of datapoints. `evaluate` gives their metrics."""
        return []

    def pilot_case(self, inputs: Fields, gold: Fields) -> PilotCase:
        raise NotImplementedError

    @abstractmethod
    def export(self, inputs: Fields, gold: Fields | None, spelling: str) -> Fields:
        """Return a datapoint as a row of a dataset file."""

    @abstractmethod
    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        """Return a datapoint as the kind's templates need it."""

    @abstractmethod
    def example(self, key: str, inputs: Fields) -> Example:
        """Return a datapoint as detectors read it."""

    @abstractmethod
    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Turn a detector's scores into the rows of a predictions file."""

    def public_inputs(self, inputs: Fields, *, model_aware: bool) -> Fields:
        """Return only the fields that participants may see, in the kind's order."""
        allowed = (f for f in self.input_fields if model_aware or f != self.checkpoint_field)
        return {field: inputs[field] for field in ("id", *allowed) if field in inputs}

    def count_facets(self, dataset: Dataset) -> dict[str, dict[str, int]]:
        """Count each value of each facet. The counts reveal gold and checkpoints."""
        counts: dict[str, dict[str, int]] = {}
        for facet in self.facets:
            for item in dataset.items:
                fields = item.gold if facet.is_gold else item.inputs
                if fields and (value := fields.get(facet.field)):
                    values = counts.setdefault(facet.field, {})
                    values[value] = values.get(value, 0) + 1
        return counts
