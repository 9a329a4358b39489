"""The `binary` kind: one or more yes-or-no questions about each output. As in SHROOM 2024."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Facet, FieldChoice, Kind
from shroom_scoring.kinds.binary import schema, slicing
from shroom_scoring.kinds.binary.calibration import calibrate
from shroom_scoring.kinds.binary.gold import read_gold, written_gold
from shroom_scoring.kinds.binary.inputs import read_inputs
from shroom_scoring.kinds.binary.predictions import read_predictions
from shroom_scoring.kinds.binary.schema import FLAGS, FURTHER, HALLUCINATION, SHARE, label_word
from shroom_scoring.kinds.columns import RELEASE
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored, word_spans
from shroom_scoring.kinds.judging import Judged, PilotCase
from shroom_scoring.metrics.running import Pairing
from shroom_scoring.problems import Findings

if TYPE_CHECKING:
    from shroom_scoring.kinds.annotating import Scheme


class Binary(Kind):
    """A task's first criterion is stored as SHROOM 2024's only one, whatever its own names.

    The gold of each further one has the same shape, under `FURTHER`. A prediction is a flat list
    with a label and a probability for each criterion.
    """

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
    gold_roles = dict(zip(("fluent", "label_by_source", "label_by_target"), FLAGS, strict=True))
    text_roles = ("question", "source", "target", "output")
    task_keys = ("criteria",)
    usual_metrics = ("accuracy", "macro_f1")
    templates = "binary"
    votes_field = "labels"
    is_calibrated = True

    def check_task(self, findings: Findings) -> None:
        if not self.task.criteria:
            findings.fault("bad-task", "A binary task needs at least one [[criteria]] table.")

    def gold_of(self, criterion: Criterion, gold: Fields) -> Fields:
        """Return one criterion's part of a datapoint's gold: its label, share and any votes."""
        if criterion.name == self.task.criteria[0].name:
            return gold
        part: Fields = gold[FURTHER][criterion.name]
        return part

    def own_gold(self, gold: Fields) -> Fields:
        return self.gold_of(self.criteria[0], gold)

    def _column_of(self, criterion: Criterion) -> int:
        """Return where a criterion's label is in a prediction. Its probability follows."""
        return 2 * self.task.criteria.index(criterion)

    @cached_property
    def facets(self) -> tuple[Facet, ...]:
        facets = [Facet("task", "Task"), Facet("model", "Checkpoint")]
        for place, criterion in enumerate(self.task.criteria):
            field = f"{FURTHER}__{criterion.name}__label" if place else "label"
            title = "Label" if criterion.names_itself else criterion.heading
            words = tuple((label_word(answer), criterion.word(answer)) for answer in (True, False))
            facets.append(Facet(field, title, is_gold=True, words=words))
        return tuple(facets)

    @cached_property
    def prediction_fields(self) -> tuple[str, ...]:
        criteria = self.task.criteria
        return tuple(name for c in criteria for name in (c.name, *c.field, c.probability_column))

    @property
    def has_pilot_study(self) -> bool:
        """Whether the task has the two sides that the study compares."""
        return "src" in self.columns and "tgt" in self.columns

    @cached_property
    def scheme(self) -> "Scheme":
        # Scoring doesn't need these.
        from shroom_scoring.kinds.annotating import MOST_CLASSES
        from shroom_scoring.kinds.binary.annotating import EntailmentScheme
        from shroom_scoring.kinds.binary.asking import CriteriaScheme

        if len(self.task.criteria) == 1 and self.columns.names("label_src", "label_tgt"):
            return EntailmentScheme()
        return CriteriaScheme(self) if len(self.criteria) <= MOST_CLASSES else super().scheme

    def is_gold_alone(self, table: Table) -> bool:
        labels = (column for each in self.task.criteria for column in each.gold_columns)
        return super().is_gold_alone(table) and bool(table.find(*self.columns.spelled(*labels)))

    def recognizes(self, table: Table) -> bool:
        is_gold_alone = self.is_gold_alone(table) and not self.missing_columns(table)
        return is_gold_alone or super().recognizes(table)

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return read_inputs(table, self.columns, findings)

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        return read_gold(table, self.task.criteria, self.columns, findings)

    def field_for_values(self, values: Sequence[Any]) -> str | None:
        criterion, *others = self.task.criteria
        if others:
            return None
        has_fractions = any((to_number(value) or 0) % 1 for value in values)
        return criterion.probability_column if has_fractions else criterion.column

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        return read_predictions(table, self, choice, findings)

    def sample_predictions(self) -> list[Fields]:
        rows: list[Fields] = [{}, {}]
        for place, criterion in enumerate(self.task.criteria):
            for number, row in enumerate(rows):
                is_yes = (place + number) % 2 == 0
                row[criterion.column] = _predicted_value(criterion, is_yes)
                if self.needs_probabilities:
                    row[criterion.probability_column] = 0.8 if is_yes else 0.1
        return rows

    def pairings(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> dict[str, Pairing]:
        """Give metrics arrays of 1 for yes and 0 for no, or else of shares and probabilities."""
        pairings = {}
        for criterion in self.criteria:
            judged = self._judge(criterion, gold, predictions)
            labels, flags = judged.labels.astype(np.intp), judged.flags.astype(np.intp)
            pairing = Pairing(labels, flags, judged.shares, judged.probabilities)
            pairings[self.prefix(criterion.name)] = pairing
        return pairings

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        return self._judge(self.criteria[0], gold, predictions)

    def _judge(
        self, criterion: Criterion, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> Judged:
        parts, column = [self.gold_of(criterion, item) for item in gold], self._column_of(criterion)
        return Judged(
            sizes=np.ones(len(gold), dtype=np.intp),
            labels=np.array([part["label"] == HALLUCINATION for part in parts]),
            shares=np.array([part[SHARE] for part in parts], dtype=float),
            flags=np.array([each[column] for each in predictions], dtype=bool),
            probabilities=np.array([each[column + 1] for each in predictions], dtype=float),
        )

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        slices = slicing.slices(inputs, self.own_gold(gold))
        return slices if self.has_pilot_study else slices | {"Reference": ""}

    def pilot_case(self, inputs: Fields, gold: Fields) -> PilotCase:
        return slicing.pilot_case(inputs, self.own_gold(gold))

    def export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        row: Fields = {}
        for criterion in self.task.criteria:
            part = self.gold_of(criterion, gold)
            row |= written_gold(criterion, part, as_numbers=spelling != RELEASE)
        flags = {flag: gold[flag] for flag in FLAGS if flag in gold}
        return row | super().export_gold(inputs, flags, spelling)

    def example(self, key: str, inputs: Fields) -> Example:
        side, task = schema.reference(inputs), inputs.get("task", "")
        if side == "either":
            side = "src" if task == "PG" else "tgt"
        output, question = inputs.get("hyp", ""), inputs.get("question", "")
        return Example(
            key=key,
            source=inputs.get("src") or question,
            target=inputs.get("tgt", ""),
            reference=inputs.get(side) or question,
            output=output,
            words=word_spans(output),
            task=task,
            checkpoint=inputs.get("model", ""),
            source_language=inputs.get("src_lang", ""),
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Fit the threshold for the task's first metric if that scores labels, or for accuracy."""
        first = self.plain_metrics[0]
        suits = first.name != "accuracy" and not (first.needs or first.missing)
        return calibrate(target, fit, calibration, first if suits else None)

    def prediction_row(self, predicted: Mapping[str, Any]) -> Fields:
        """Give the detector's answer for the criterion that it was fitted on."""
        criterion = self.criteria[0]
        row = {
            criterion.column: _predicted_value(criterion, predicted["label"] == HALLUCINATION),
            criterion.probability_column: predicted[SHARE],
        }
        return row | {k: v for k, v in predicted.items() if k not in ("label", SHARE)}

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        task = inputs.get("task", "")
        shown = inputs | {
            "task_title": schema.TASKS.get(task, task),
            "reference": schema.reference(inputs) if self.has_pilot_study else "",
        }
        if gold:
            shown["verdicts"] = [self._shown_gold(each, gold) for each in self.criteria]
        if prediction:
            shown["predicted"] = [self._shown_answer(each, prediction) for each in self.criteria]
        return shown

    def _shown_gold(self, criterion: Criterion, gold: Fields) -> Fields:
        part = self.gold_of(criterion, gold)
        is_yes, votes = part["label"] == HALLUCINATION, part.get("labels", [])
        return {
            "label": criterion.verdict(is_yes),
            "is_yes": is_yes,
            "votes": len(votes),
            "votes_for": votes.count(HALLUCINATION),
            "yes": criterion.word(True).lower(),
        }

    def _shown_answer(self, criterion: Criterion, prediction: Sequence[Any]) -> Fields:
        column = self._column_of(criterion)
        return {
            "label": criterion.verdict(prediction[column]),
            "probability_name": criterion.probability_column if self.task.probabilities else "",
            "probability": prediction[column + 1],
        }


def _predicted_value(criterion: Criterion, is_yes: bool) -> Any:
    """Return an answer as it is written in `criterion.column` of a predictions file."""
    return criterion.written(is_yes) if len(criterion.field) == 1 else int(is_yes)
