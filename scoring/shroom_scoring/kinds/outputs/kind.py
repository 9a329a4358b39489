"""What the kinds that judge whole outputs share. Their criteria do all that depends on the type."""

from collections.abc import Iterator, Sequence
from typing import Any

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.kinds.outputs.baselines import OutputBaselines
from shroom_scoring.kinds.outputs.criteria import (
    CRITERIA,
    FLAGS,
    GIVEN,
    as_output_criterion,
    criteria_of,
    label_of,
)
from shroom_scoring.kinds.outputs.display import OutputAnalysis, OutputDisplay
from shroom_scoring.kinds.outputs.gold import read_gold
from shroom_scoring.kinds.outputs.inputs import read_inputs
from shroom_scoring.kinds.outputs.predictions import read_predictions
from shroom_scoring.kinds.outputs.scheme import OutputScheme
from shroom_scoring.kinds.schema import RELEASE, TaskSchema
from shroom_scoring.kinds.schemes import MOST_CLASSES, Scheme
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings


class OutputSchema(TaskSchema):
    text_roles = ("question", "source", "target", "output")

    def is_gold_alone(self, table: Table) -> bool:
        labels = (column for each in self.task.criteria for column in each.gold_columns)
        return super().is_gold_alone(table) and bool(table.find(*self.columns.spelled(*labels)))

    def recognizes(self, table: Table) -> bool:
        is_gold_alone = self.is_gold_alone(table) and not self.missing_columns(table)
        return is_gold_alone or super().recognizes(table)

    def field_for_values(self, values: Sequence[Any]) -> str | None:
        criterion, *others = criteria_of(self.task)
        if others:
            return None
        has_fractions = any((to_number(value) or 0) % 1 for value in values)
        return (criterion.probability_column if has_fractions else "") or criterion.column

    def has_votes(self, gold: Fields) -> bool:
        return any("votes" in label for label in gold[CRITERIA].values())


class Outputs(Kind):
    """`outputs/criteria.py` describes how its gold and predictions are stored."""

    roles = {
        "question": "question",
        "source": "src",
        "target": "tgt",
        "output": "hyp",
        "task": "task",
        "reference": "ref",
        "checkpoint": "model",
        "source_language": "src_lang",
    }
    gold_roles = {
        "fluent": "fluent",
        "label_by_source": "label_src",
        "label_by_target": "label_tgt",
    }
    _schema_type = OutputSchema
    _display_type = OutputDisplay
    _baselines_type = OutputBaselines
    _analysis_type = OutputAnalysis

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return read_inputs(table, self.columns, findings)

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        return read_gold(table, criteria_of(self.task), self.columns, findings)

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        return read_predictions(
            table,
            self.schema,
            criteria_of(self.task),
            choice,
            findings,
            metrics=self.metrics,
        )

    def _export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        row: Fields = {}
        for criterion in criteria_of(self.task):
            row |= criterion.export(label_of(criterion, gold), as_numbers=spelling != RELEASE)
        return row | super()._export_gold(inputs, gold.get(FLAGS, {}), spelling)

    def sample_predictions(self) -> list[Fields]:
        rows: list[Fields] = [{}, {}]
        for place, criterion in enumerate(criteria_of(self.task)):
            for number, row in enumerate(rows):
                is_flagged = (place + number) % 2 == 0
                row |= criterion.prediction_cells(
                    criterion.from_suspicion(is_flagged, 0.8 if is_flagged else 0.1),
                    with_probability=self.metrics.needs_probabilities,
                )
        return rows

    def canonical_gold(self, gold: Fields) -> Fields:
        labels = {
            name: {key: value for key, value in label.items() if key != GIVEN}
            for name, label in gold[CRITERIA].items()
        }
        return gold | {CRITERIA: labels}

    def gold_cells(self, gold: Fields) -> Fields:
        row: Fields = {}
        for name, label in gold[CRITERIA].items():
            row |= _answer_cells(name, label["answer"], label.get("share"))
        return row

    def predicted_cells(self, prediction: Any) -> Fields:
        row: Fields = {}
        for name, (answer, probability) in prediction.items():
            row |= _answer_cells(name, answer, probability if self.task.probabilities else None)
        return row

    def _pairings(
        self, criterion: Criterion, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, Pairing]:
        return {"": as_output_criterion(criterion).pairing(*_about(criterion, gold, predictions))}

    def _can_judge(self, criterion: Criterion) -> bool:
        return bool(as_output_criterion(criterion).options)

    def _judge(
        self, criterion: Criterion, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> Judged:
        return as_output_criterion(criterion).judge(*_about(criterion, gold, predictions))

    def scheme(self, criterion: Criterion | None = None) -> Scheme | None:
        criteria = (as_output_criterion(criterion),) if criterion else criteria_of(self.task)
        marks = [len(each.marks) for each in criteria]
        if not all(marks) or not 0 < sum(marks) <= MOST_CLASSES:
            return None
        is_yes_or_no = self.name == "binary" and len(self.criteria) == 1
        has_sides = is_yes_or_no and bool(self.columns.names("label_src", "label_tgt"))
        return OutputScheme(criteria, asks_entailment=has_sides)


def _answer_cells(name: str, answer: Any, probability: Any) -> Fields:
    """Return an answer as 1 or 0, the class or the number, with any probabilities beside it."""
    row = {name: int(answer) if isinstance(answer, bool) else answer}
    if isinstance(probability, dict):
        for each, share in probability.items():
            row[f"p({name}={each})"] = row[f"p({each})"] = share
    elif probability is not None:
        row[f"p({name})"] = probability
    return row


def _about(
    criterion: Criterion, gold: Sequence[Fields], predictions: Sequence[Any]
) -> tuple[list[Fields], list[Any]]:
    """Return one criterion's labels and predictions."""
    name = criterion.name
    return [each[CRITERIA][name] for each in gold], [each[name] for each in predictions]
