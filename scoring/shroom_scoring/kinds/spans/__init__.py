"""The `spans` kind: which characters of an answer are hallucinated? As in Mu-SHROOM 2025."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.rows import rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Facet, FieldChoice, Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored, word_spans
from shroom_scoring.kinds.judging import AGREEMENT, Judged, agreement_band
from shroom_scoring.kinds.spans import labels, reading
from shroom_scoring.kinds.spans.fields import pick_form
from shroom_scoring.kinds.spans.labels import SpanForm
from shroom_scoring.kinds.spans.reading import OUTPUT
from shroom_scoring.metrics import CLASSES
from shroom_scoring.metrics.characters import HARD, SOFT, reach
from shroom_scoring.problems import Findings

if TYPE_CHECKING:
    from shroom_scoring.kinds.annotating import Scheme


class Spans(Kind):
    """Data is stored under Mu-SHROOM's names. `metrics/characters.py` describes its spans."""

    roles = {
        "language": "lang",
        "question": "model_input",
        "source": "source",
        "output": OUTPUT,
        "task": "task",
        "checkpoint": "model_id",
        "tokens": "model_output_tokens",
        "logits": "model_output_logits",
    }
    gold_roles = {"spans": SOFT, "hard_spans": HARD, "votes": "annotations"}
    text_roles = ("question", "source", "output")
    task_keys = ("classes", "class_key")
    usual_metrics = ("iou", "char_f1")
    templates = "spans"
    votes_field = "annotations"
    unit = "characters"
    has_offsets = True

    def check_task(self, findings: Findings) -> None:
        if SOFT not in self.columns:
            findings.fault("bad-task", 'A spans task needs "spans" under [fields].')

    @cached_property
    def form(self) -> SpanForm:
        task = self.task
        return SpanForm(
            soft=self.columns[SOFT],
            hard=self.columns[HARD],
            classes=task.classes,
            class_key=task.class_key,
            has_probabilities=task.probabilities,
        )

    @cached_property
    def facets(self) -> tuple[Facet, ...]:
        return (Facet("task", "Task"), Facet("model_id", "Model"))

    @cached_property
    def prediction_fields(self) -> tuple[str, ...]:
        return self.columns.names(HARD, SOFT)

    @cached_property
    def scheme(self) -> "Scheme":
        # Scoring doesn't need these.
        from shroom_scoring.kinds.annotating import MOST_CLASSES
        from shroom_scoring.kinds.spans.annotating import SpansScheme
        from shroom_scoring.kinds.spans.classifying import ClassesScheme

        if len(self.task.classes) > MOST_CLASSES:
            return super().scheme
        return ClassesScheme(self.form) if self.task.classes else SpansScheme(self.form)

    def size(self, inputs: Fields) -> int:
        return len(inputs.get(OUTPUT, ""))

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return (reading.read_inputs(row, self.columns) for row in rows_of(table, findings))

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        if all(is_blank(cell) for name in self.prediction_fields for cell in table.column(name)):
            return None
        return (reading.read_gold(row, self.columns, self.form) for row in rows_of(table, findings))

    def joined_gold(self, gold: Fields, inputs: Fields, name: str, findings: Findings) -> Fields:
        if "length" in gold:
            return gold
        self.check_prediction(gold, inputs, name, findings)
        return gold | {"length": self.size(inputs)}

    def field_for_values(self, values: Sequence[Any]) -> str | None:
        spans = (span for value in values if isinstance(value, list) for span in value)
        has_probabilities = any(isinstance(span, dict) and "prob" in span for span in spans)
        return self.form.soft if has_probabilities else self.form.hard or self.form.soft

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        usual = replace(self.form, needs_classes=self.needs(CLASSES))
        if form := pick_form(table, self, usual, choice, findings):
            return [form.read(row) for row in rows_of(table, findings)]
        return [None] * len(table.rows)

    def placed_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> Any:
        def warn(code: str, heading: str, detail: str) -> None:
            findings.warn(code, heading, f"{name} ({detail})")

        return labels.placed(prediction, inputs.get(OUTPUT), warn)

    def check_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> None:
        length = self.size(inputs) if OUTPUT in inputs else labels.LONGEST_UNSEEN
        if fault := next(labels.outside(prediction[HARD] + prediction[SOFT], length), None):
            findings.fault("span-outside", "Rows with a span outside the text", f"{name} ({fault})")

    def sample_predictions(self) -> list[Fields]:
        span = [4, 9, 0.8, *self.task.classes[:1]]
        return [self.form.written({HARD: [span[:2]], SOFT: [span]})]

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        pairs = zip(gold, predictions, strict=True)
        sizes = [item.get("length") or reach(item, prediction) for item, prediction in pairs]
        return Judged(
            sizes=np.array(sizes),
            labels=np.concatenate(list(map(labels.marked, gold, sizes))),
            shares=np.concatenate(list(map(self.form.shares, gold, sizes))),
            flags=np.concatenate(list(map(labels.marked, predictions, sizes))),
            probabilities=np.concatenate(list(map(labels.probabilities, predictions, sizes))),
        )

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        shares = self.form.shares(gold, reach(gold))
        return {
            "NLG task": inputs.get("task", ""),
            "Checkpoint": inputs.get("model_id", ""),
            AGREEMENT: agreement_band(shares) if self.task.probabilities else "",
        }

    def by_class(
        self, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, tuple[list[Fields], list[Any]]]:
        found = {}
        for name in self.task.classes:
            pairs = [
                (item | only, labels.of_class(prediction, name))
                for item, prediction in zip(gold, predictions, strict=True)
                if (only := labels.of_class(item, name))[SOFT]
            ]
            found[name] = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        return found

    def export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        row = self.form.written(gold)
        if self.votes_field in gold and self.votes_field in self.columns:
            votes = gold[self.votes_field].items()
            row[self.columns[self.votes_field]] = {k: self.form.written_vote(v) for k, v in votes}
        return row

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        from shroom_scoring.kinds.spans.showing import shaded  # its `regex` is slow to import

        text, classes = inputs.get(OUTPUT, ""), self.task.classes
        return inputs | {
            "gold": shaded(text, gold, classes, self.form.shares) if gold else None,
            "predicted": shaded(text, prediction, classes) if prediction else None,
        }

    def example(self, key: str, inputs: Fields) -> Example:
        source, output = inputs.get("source") or inputs.get("model_input", ""), inputs[OUTPUT]
        return Example(
            key=key,
            source=source,
            reference=source,
            output=output,
            words=word_spans(output),
            task=inputs.get("task", ""),
            checkpoint=inputs.get("model_id", ""),
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Use the detector's spans, or its words as spans. Without either, nothing is marked."""
        rows = []
        for example, score in zip(target.examples, target.scores, strict=True):
            if score and "word_probs" in score:
                words = zip(example.words, score["word_probs"], strict=True)
                rows.append(labels.span_labels(example.output, [(*span, p) for span, p in words]))
            else:
                rows.append(score or {HARD: []})
        return Predicted(rows)

    def prediction_row(self, predicted: Mapping[str, Any]) -> Fields:
        """Respell a row in Mu-SHROOM's form. Spans with no class get the task's first."""
        form = self.form
        if form.hard and not form.classes:
            return {self.columns[field] or field: value for field, value in predicted.items()}
        hard = predicted.get(HARD, [])
        if SOFT in predicted and form.has_probabilities:
            soft = [[span["start"], span["end"], span["prob"]] for span in predicted[SOFT]]
        else:
            soft = [[start, end, 1.0] for start, end in hard]
        return form.written({HARD: hard, SOFT: [[*span, *form.classes[:1]] for span in soft]})
