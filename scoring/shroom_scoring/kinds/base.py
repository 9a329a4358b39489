"""The interface that each kind of task implements."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from shroom_scoring.files.rows import rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Datapoint, Dataset, Fields
from shroom_scoring.kinds.examples import (
    Calibration,
    Example,
    Predicted,
    Scored,
    with_generation,
    word_spans,
)
from shroom_scoring.kinds.form import PUBLIC, Form
from shroom_scoring.kinds.judging import Aspect, Judged, PilotCase
from shroom_scoring.kinds.measuring import Measuring
from shroom_scoring.metrics import Metric
from shroom_scoring.problems import Findings, refusal

if TYPE_CHECKING:
    from shroom_scoring.kinds.annotating import Scheme


@dataclass(frozen=True)
class FieldChoice:
    """The fields that the sender says hold the predictions."""

    label: str | None = None
    probability: str | None = None


@dataclass(frozen=True)
class Facet:
    """A field with few values, to count and filter datapoints by."""

    field: str
    """Its stored name. The way to a nested field is written as in `criteria__fluency__label`."""
    title: str
    is_gold: bool = False
    words: tuple[tuple[str, str], ...] = ()
    """Pairs of a stored value and the word that people see instead."""

    def word_in(self, fields: Fields) -> str:
        """Return a datapoint's value as people see it, or "" if it has none."""
        *path, name = self.field.split("__")
        for step in path:
            fields = fields.get(step, {})
        value = fields.get(name, "")
        return str(dict(self.words).get(value, value))

    def stored(self, word: str) -> str:
        return next((value for value, shown in self.words if shown == word), word)


class Kind(Form, Measuring):
    """The one place that knows a task's shape: its schema, its predictions and its metrics.

    `Task.kind` makes one. `Form` holds what follows from the task's columns, and `Measuring` what
    follows from its metrics. A subclass needs only its roles and the abstract methods.
    """

    task_keys: ClassVar[tuple[str, ...]] = ()
    """Which of the task file's "criteria", "classes" and "class_key" it takes."""
    templates: ClassVar[str] = "any"
    """The folder of the site's templates that show it."""
    unit: ClassVar[str] = "outputs"
    """What gets a label, in the plural."""
    has_offsets: ClassVar[bool] = False
    """Whether labels point into the output, so that every space in it matters."""
    is_calibrated: ClassVar[bool] = False
    """Whether baselines are fitted on a labelled split."""
    votes_field: ClassVar[str] = "votes"
    """The part of the gold that holds the annotators' own judgements."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kind) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.task, self.only)

    @property
    def _identity(self) -> tuple[object, ...]:
        return type(self), self.task, self.only

    def check_task(self, findings: Findings) -> None:
        """Record what this kind can't do with its task's settings."""
        return

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        """The questions that it scores. `judge` and `slices` are about the first."""
        return tuple(each for each in self.task.criteria if self.only in ("", each.name))

    def for_criterion(self, name: str) -> Self:
        """Return a kind that takes the same gold and predictions, and scores one criterion."""
        return type(self)(self.task, name)

    def for_metric(self, metric: Metric) -> Self:
        """Return a kind that computes this one of its metrics, and spares the work of others."""
        plain = [m.name for m in self.plain_metrics if metric.name.endswith(m.name)]
        return type(self)(replace(self.task, metrics=tuple(plain)), self.only)

    @property
    def parts(self) -> list[Self]:
        """A kind for each of several criteria, or else just this one."""
        if len(self.criteria) < 2:
            return [self]
        return [self.for_criterion(each.name) for each in self.criteria]

    def own_gold(self, gold: Fields) -> Fields:
        """Return the part of a datapoint's gold that `judge` is about, for detectors to fit on."""
        return gold

    @cached_property
    def facets(self) -> tuple[Facet, ...]:
        return ()

    @property
    def has_pilot_study(self) -> bool:
        """Whether the kind implements `pilot_case`."""
        return False

    @cached_property
    def scheme(self) -> "Scheme":
        """How its datapoints are voted on, and how the votes become gold."""
        from shroom_scoring.kinds.unannotated import Unannotated  # scoring doesn't need it

        return Unannotated()

    def size(self, inputs: Fields) -> int:
        """Return a datapoint's number of units. Its gold and predictions fit only that number."""
        return 1

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        """Read each row's inputs, for the kind's own roles."""
        for row in rows_of(table, findings):
            yield {
                field: self.columns.text(row, field, required=field == self.output_field)
                for field in self.roles.values()
                if field in self.columns
            }

    @abstractmethod
    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        """Read each row's gold as JSON, or return None for an unlabelled file."""

    def joined_gold(self, gold: Fields, inputs: Fields, name: str, findings: Findings) -> Fields:
        """Check and complete gold that came without texts, once the datapoint `name` has them."""
        return gold

    @abstractmethod
    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        """Read each row's prediction as JSON. A faulty row gives None."""

    def field_for_values(self, values: Sequence[Any]) -> str | None:
        """Return the field that bare values by id stand for, or None if that can't be told."""
        return self.prediction_fields[0] if len(self.prediction_fields) == 1 else None

    def placed_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> Any:
        """Return a prediction as it is stored, now that its datapoint is known."""
        return prediction

    def check_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> None:
        """Check a prediction against its datapoint, which messages call `name`."""
        return

    @abstractmethod
    def sample_predictions(self) -> list[Fields]:
        """Return a row or two of a predictions file, without ids, to show participants."""

    def sample_file(self) -> list[Fields]:
        """Return `sample_predictions` with ids, if the task has any."""
        rows = self.sample_predictions()
        if self.ignores_ids:
            return rows
        return [{self.id_column: number, **row} for number, row in enumerate(rows, start=1)]

    @abstractmethod
    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        """Line up gold and predictions unit by unit, for curves and lists of errors."""

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        """Return a datapoint's slice in each group. Slices by length are added for all kinds."""
        return {}

    def aspects(self, gold: Sequence[Fields]) -> list[Aspect]:
        """Return the slices that aren't sets of datapoints. `evaluate` gives their metrics."""
        return []

    def by_class(
        self, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, tuple[list[Fields], list[Any]]]:
        """Return, by class, the datapoints whose gold has it, without other classes' labels."""
        return {}

    def pilot_case(self, inputs: Fields, gold: Fields) -> PilotCase:
        raise NotImplementedError

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        """Return a datapoint as the kind's templates need it."""
        texts = {self.columns[f]: inputs[f] for f in self.roles.values() if inputs.get(f)}
        labels = self.export_gold(inputs, gold, self.spellings[0]) if gold else {}
        return inputs | {
            PUBLIC: texts | inputs.get(PUBLIC, {}),
            "gold": labels,
            "has_prediction": prediction is not None,
            "predicted": prediction,
        }

    def example(self, key: str, inputs: Fields) -> Example:
        """Return a datapoint as detectors read it."""
        source, output = inputs.get(self.roles.get("source", ""), ""), inputs[self.output_field]
        return Example(
            key=key, source=source, reference=source, output=output, words=word_spans(output)
        )

    def public_example(self, item: Datapoint, *, model_aware: bool) -> Example:
        """Return the example that is made from what participants may see of a datapoint."""
        shown = self.public_inputs(item.inputs, model_aware=model_aware, extra=item.extra)
        return with_generation(self.example(item.key, shown), shown | shown.get(PUBLIC, {}))

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Turn a detector's scores into predictions, which `prediction_row` then spells."""
        raise refusal("wrong-kind", f"The kind {self.name} has no baselines.")

    def prediction_row(self, predicted: Mapping[str, Any]) -> Fields:
        """Return one of the rows of `predict` in the task's own columns and values."""
        return dict(predicted)

    def count_facets(self, dataset: Dataset) -> dict[str, dict[str, int]]:
        """Count each value of each facet. The counts reveal gold and checkpoints."""
        counts: dict[str, dict[str, int]] = {}
        for facet in self.facets:
            for item in dataset.items:
                fields = item.gold if facet.is_gold else item.inputs
                if fields and (value := facet.word_in(fields)):
                    values = counts.setdefault(facet.field, {})
                    values[value] = values.get(value, 0) + 1
        return counts
