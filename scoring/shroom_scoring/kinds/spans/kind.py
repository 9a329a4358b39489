"""Reading, checking, writing and scoring spans."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from shroom_scoring.files.cells import is_blank, is_withheld, storable, storable_text, to_structure
from shroom_scoring.files.rows import RowReader, rows_of
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.criteria import Criterion, votes_by_annotator
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice, refuse_if_not_probabilities
from shroom_scoring.kinds.schema import Columns
from shroom_scoring.kinds.schemes import MOST_CLASSES, Scheme
from shroom_scoring.kinds.spans import labels
from shroom_scoring.kinds.spans.baselines import SpanBaselines
from shroom_scoring.kinds.spans.display import SpanAnalysis, SpanDisplay
from shroom_scoring.kinds.spans.fields import pick_form, warn_of_empty_column
from shroom_scoring.kinds.spans.labels import (
    LONGEST_UNSEEN,
    OUTPUT,
    SpanForm,
    outside,
    placed,
    runs,
)
from shroom_scoring.kinds.spans.offsets import Report
from shroom_scoring.kinds.spans.schema import SpanSchema
from shroom_scoring.metrics import CLASSES
from shroom_scoring.metrics.characters import HARD, SOFT, reach
from shroom_scoring.problems import Findings, Notes, quote

BY_PRODUCTS = ("model_output_tokens", "model_output_logits")
_WITHOUT_CUT = ("cor", "cor_summed", "cor_by_class", "iou_any", "char_macro_f1")
"""The metrics that read no hard spans, so that a span's number may be on any scale."""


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
    usual_metrics = ("iou", "char_f1")
    _schema_type = SpanSchema
    _display_type = SpanDisplay
    _baselines_type = SpanBaselines
    _analysis_type = SpanAnalysis

    @cached_property
    def form(self) -> SpanForm:
        return SpanForm.of(self.schema)

    def task_faults(self) -> Iterator[str]:
        if SOFT not in self.columns:
            yield 'A spans task needs "spans" under [fields].'
        if self.task.span_rows and self.schema.ignores_ids:
            yield "span_rows: Each span needs the id of its output, and the task has no ids."
        if set(map(plain_name, self.task.no_span)) & set(map(plain_name, self.task.classes)):
            yield 'no_span: A class that marks nothing can\'t also be one of the "classes".'

    def size(self, inputs: Fields) -> int:
        return len(inputs.get(OUTPUT, ""))

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return (_read_inputs(row, self.columns) for row in rows_of(table, findings))

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        cells = [cell for name in self.columns.names(HARD, SOFT) for cell in table.column(name)]
        if all(is_blank(cell) or is_withheld(cell) for cell in cells):
            return None
        rows = list(rows_of(table, findings))
        spans = self._read_spans(self.form, rows, findings)
        texts: Iterable[str | None] = [None] * len(rows)
        if self.columns.find(table, OUTPUT):  # its faults are reported where the inputs are read
            texts = self.columns.texts(table, OUTPUT, Findings())
        return (
            _gold_of(own, text, row, self.columns, self.form) if own else {}
            for row, own, text in zip(rows, spans, texts, strict=True)
        )

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        usual = replace(self.form, needs_classes=self.metrics.needs(CLASSES))
        if form := pick_form(table, self.schema, usual, choice, findings):
            return self._read_spans(form, list(rows_of(table, findings)), findings)
        return [None] * len(table.rows)

    def _read_spans(
        self, form: SpanForm, rows: Sequence[RowReader], findings: Findings
    ) -> list[Fields | None]:
        """Read each row's spans, and check what only the whole file shows."""
        spans = [form.read(row) for row in rows]
        warn_of_empty_column(form, spans, findings)
        if any(metric.name not in _WITHOUT_CUT for metric in self.metrics.plain):
            cut = [span[2] for own in spans if own and own[HARD] is None for span in own[SOFT]]
            refuse_if_not_probabilities(cut, form.probability_key, form.hard, findings)
        return spans

    def checked_gold(self, gold: Fields, inputs: Fields, name: str, findings: Findings) -> Fields:
        if "length" in gold:
            return gold
        self._check_offsets(gold, inputs, name, findings)
        return gold | {"length": self.size(inputs)}

    def checked_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> Any:
        def report(notes: Notes) -> Report:
            return lambda code, heading, detail: notes(code, heading, f"{name} ({detail})")

        text = inputs.get(OUTPUT)
        spans = placed(prediction, text, warn=report(findings.warn), fault=report(findings.fault))
        self._check_offsets(spans, inputs, name, findings)
        return spans

    def _check_offsets(self, spans: Fields, inputs: Fields, name: str, findings: Findings) -> None:
        length = self.size(inputs) if OUTPUT in inputs else LONGEST_UNSEEN
        if fault := next(outside(spans[HARD] + spans[SOFT], length, inputs.get(OUTPUT)), None):
            findings.fault("span-outside", "Rows with a span outside the text", f"{name} ({fault})")

    def _export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        row = self.form.written(gold)
        field = self.schema.votes_field
        if field in gold and field in self.columns:
            votes = gold[field].items()
            row[self.columns[field]] = {k: self.form.written_vote(v) for k, v in votes}
        return row

    def gold_cells(self, gold: Fields) -> Fields:
        return self.predicted_cells(gold)

    def predicted_cells(self, prediction: Any) -> Fields:
        """Give each span the usual keys, and also those by which the task calls them."""
        task = self.task
        usual = ("start", "end", "prob", "label")
        own = (task.start_key, task.end_key, task.probability_key, task.class_key)
        spans = [
            dict(zip(usual, span, strict=False)) | dict(zip(own, span, strict=False))
            for span in prediction[SOFT]
        ]
        return {"spans": spans, "hard_spans": prediction[HARD]}

    def sample_predictions(self) -> list[Fields]:
        span = [4, 9, 0.8, *self.task.classes[:1]]
        row = self.form.written({HARD: [span[:2]], SOFT: [span]})
        if not self.task.span_rows:
            return [row]
        [first] = row[self.form.soft]
        blank = dict.fromkeys(first)
        return [first, *(blank | {self.task.class_key: name} for name in self.task.no_span[:1])]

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

    def scheme(self, criterion: Criterion | None = None) -> Scheme | None:
        # Its `regex` is slow to import, and scoring doesn't need it.
        from shroom_scoring.kinds.spans.scheme import ClassesScheme, SpansScheme

        if len(self.task.classes) > MOST_CLASSES:
            return None
        return ClassesScheme(self.form) if self.task.classes else SpansScheme(self.form)


def _read_inputs(row: RowReader, columns: Columns) -> Fields:
    inputs: Fields = {
        "lang": columns.text(row, "lang").strip(),
        "model_input": columns.text(row, "model_input"),
        OUTPUT: columns.text(row, OUTPUT, required=True),
        "model_id": columns.text(row, "model_id"),
    }
    if "source" in columns:
        inputs["source"] = columns.text(row, "source")
    if "task" in columns:
        inputs["task"] = columns.text(row, "task").strip()
    for field in BY_PRODUCTS:
        if not is_blank(cell := columns.get(row, field)):
            inputs[field] = storable(to_structure(cell))
    tokens, logits = (inputs.get(field) for field in BY_PRODUCTS)
    if isinstance(tokens, list) and isinstance(logits, list) and len(tokens) != len(logits):
        row.warn(
            "token-count", "Rows with unequal numbers of tokens and logits, loaded as they are"
        )
    return inputs


def _gold_of(
    spans: Fields, text: str | None, row: RowReader, columns: Columns, form: SpanForm
) -> Fields:
    """Make a row's gold from the spans that were read from it, its text and its votes."""
    length = LONGEST_UNSEEN if text is None else len(text)
    gold = placed(spans, text, warn=row.warn, fault=row.fault)
    if text is not None:
        gold["length"] = length
    if fault := next(outside(gold[HARD] + gold[SOFT], length, text), None):
        row.fault("span-outside", "Rows with a gold span outside the text", fault)
    elif form.classes and not form.hard:
        # Annotators may agree on a mark but not on its class, so the classes' shares are added up.
        is_marked = form.shares(gold, reach(gold)) > 0.5
        gold[HARD] = [[start, end] for start, end, _ in runs(is_marked.tolist())]
    cell, column = columns.get(row, "annotations"), columns["annotations"]
    if (votes := votes_by_annotator(cell)) is not None:
        gold["annotations"] = {}
        for annotator, vote in votes.items():
            if form.are_pairs(row, vote, length):
                gold["annotations"][storable_text(annotator)] = vote
                continue
            marks = form.read_vote(row, column, vote)
            own = placed(marks, text, warn=row.warn, fault=row.fault)[HARD] if marks else []
            gold["annotations"][storable_text(annotator)] = own
            if fault := next(outside(own, length), None):
                heading = "Rows where an annotator's span is outside the text"
                row.warn("span-outside", heading, fault)
    elif not is_blank(cell):
        row.fault("bad-gold", f"Rows whose {quote(column)} is not an object of spans by annotator")
    return gold
