"""What passes between a kind of task and the detectors that are its baselines."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from shroom_scoring.kinds.criteria import HALLUCINATION, Criterion
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.metrics import TaskMetrics
from shroom_scoring.kinds.schema import PUBLIC, TaskSchema
from shroom_scoring.problems import refusal

Span = Sequence[int]
"""A start and an end, in code points. The end is not included."""


def word_spans(text: str, start: int = 0) -> list[Span]:
    """Return the spans of the words between whitespace, for a text that begins at `start`."""
    return [(start + word.start(), start + word.end()) for word in re.finditer(r"\S+", text)]


@dataclass(frozen=True, kw_only=True)
class Example:
    """A datapoint as detectors read it, whatever its kind. It has no gold."""

    key: str
    source: str
    output: str
    reference: str
    """The one text that the output is judged against: the source or the target."""
    words: Sequence[Span]
    """The words of the output that are judged."""
    sentences: Sequence[int] = ()
    """How many of those words each sentence has, where that is known."""
    target: str = ""
    task: str = ""
    checkpoint: str = ""
    source_language: str = ""
    tokens: Sequence[str] = ()
    """The output as the checkpoint's tokenizer writes it, where the data has that."""
    logits: Sequence[float] = ()
    """The checkpoint's logit for each of those tokens. Real data may have more or fewer."""


def with_generation(example: Example, columns: Fields) -> Example:
    """Add the tokens and logits in the columns that end in `output_tokens` and `output_logits`."""
    tokens = _list_in(columns, "output_tokens", str)
    logits = _list_in(columns, "output_logits", (int, float))
    return replace(example, tokens=tokens, logits=logits) if logits else example


def _list_in(columns: Fields, ending: str, types: type | tuple[type, ...]) -> Sequence[Any]:
    """Return the list in the column whose name has this ending, or () if it has other types."""
    values = next((value for name, value in columns.items() if name.endswith(ending)), None)
    if isinstance(values, list) and all(isinstance(each, types) for each in values):
        return values
    return ()


@dataclass(frozen=True)
class Scored:
    """Examples with a detector's score for each, which is None where it has none."""

    examples: Sequence[Example]
    scores: Sequence[Any]
    gold: Sequence[Fields] = ()
    """Each example's gold. Only examples to fit on have it."""
    criterion: Criterion = HALLUCINATION
    """The criterion that is being predicted, and that the gold is narrowed to."""
    groups: Sequence[str] = ()
    """The group of each example to fit on, or "" for one in none. Folds keep a group whole."""


@dataclass(frozen=True)
class Calibration:
    high_is_suspicious: bool = True
    flag_at: float | None = None
    """The method's own threshold, for when there is nothing to fit on."""
    per_task: bool = False


@dataclass(frozen=True)
class Predicted:
    rows: list[Fields]
    parameters: dict[str, str] = field(default_factory=dict)
    """The settings that go into the run's signature."""
    notes: list[str] = field(default_factory=list)
    """Sentences that explain how the rows were made."""


class Baselines:
    """Turns a kind's datapoints into examples, and detectors' scores into its predictions.

    This class itself refuses to predict, so a kind has baselines only with a subclass.
    """

    is_calibrated = False
    """Whether scores are fitted on a labelled split."""

    def __init__(self, schema: TaskSchema, metrics: TaskMetrics) -> None:
        self.schema, self.metrics = schema, metrics

    def example(self, key: str, inputs: Fields) -> Example:
        """Return a datapoint as detectors read it."""
        source, output = (
            inputs.get(self.schema.roles.get("source", ""), ""),
            inputs[self.schema.output_field],
        )
        return Example(
            key=key, source=source, reference=source, output=output, words=word_spans(output)
        )

    def public_example(self, item: Datapoint, *, model_aware: bool) -> Example:
        """Return the example that is made from what participants may see of a datapoint."""
        shown = self.schema.public_inputs(item.inputs, model_aware=model_aware, extra=item.extra)
        return with_generation(self.example(item.key, shown), shown | shown.get(PUBLIC, {}))

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Turn a detector's scores into predictions, which `prediction_row` then spells."""
        raise refusal("wrong-kind", f"The kind {self.schema.task.kind_name} has no baselines.")

    def prediction_row(self, criterion: Criterion, predicted: Mapping[str, Any]) -> Fields:
        """Return one of the rows of `predict` in the task's own columns and values."""
        return dict(predicted)

    def gold_to_fit(self, criterion: Criterion, gold: Sequence[Fields]) -> Sequence[Fields]:
        """Return what detectors are fitted on for a criterion, from the datapoints' gold."""
        return gold

    def predict_all(
        self,
        target: Scored,
        fit: Scored | None,
        predict: Callable[[Scored, Scored | None], Predicted],
    ) -> Predicted:
        """Make rows in the task's own form, by calling `predict` once for each criterion."""
        rows: list[Fields] = [{} for _ in target.examples]
        parameters: dict[str, list[str]] = {}
        notes: list[str] = []
        for criterion in self.metrics.criteria:
            own = fit and replace(
                fit, criterion=criterion, gold=self.gold_to_fit(criterion, fit.gold)
            )
            predicted = predict(replace(target, criterion=criterion), own)
            for row, answer in zip(rows, predicted.rows, strict=True):
                row |= self.prediction_row(criterion, answer)
            for name, value in predicted.parameters.items():
                parameters.setdefault(name, []).append(value)
            notes += predicted.notes
        joined = {name: "+".join(dict.fromkeys(values)) for name, values in parameters.items()}
        return Predicted(rows, joined, list(dict.fromkeys(notes)))
