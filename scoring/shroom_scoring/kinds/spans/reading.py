"""Reading datasets of the `spans` kind."""

import json

from shroom_scoring.files.cells import is_blank, storable, storable_text, to_structure
from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.annotators import votes_by_annotator
from shroom_scoring.kinds.columns import Columns
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.spans.labels import (
    LONGEST_UNSEEN,
    QUOTES,
    SpanForm,
    outside,
    placed,
    runs,
)
from shroom_scoring.kinds.spans.quoting import quotes_in
from shroom_scoring.metrics.characters import HARD, SOFT, reach
from shroom_scoring.problems import Findings, quote

OUTPUT = "model_output_text"
BY_PRODUCTS = ("model_output_tokens", "model_output_logits")


def read_inputs(row: RowReader, columns: Columns) -> Fields:
    inputs: Fields = {
        "lang": columns.text(row, "lang").strip(),
        "model_input": columns.text(row, "model_input"),
        OUTPUT: columns.text(row, OUTPUT, required=True),
        "model_id": columns.text(row, "model_id"),
    }
    if "source" in columns:
        inputs["source"] = _source(row, columns)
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


def _source(row: RowReader, columns: Columns) -> str:
    """Read the source. One that is structured data, as in data-to-text, becomes JSON text."""
    cell = columns.get(row, "source")
    if isinstance(cell, list | dict):
        return json.dumps(storable(cell), ensure_ascii=False)
    return columns.text(row, "source")


def read_gold(row: RowReader, columns: Columns, form: SpanForm) -> Fields:
    labels = form.read(row)
    if labels is None:
        return {}
    text, length = None, LONGEST_UNSEEN
    if columns.find(row.table, OUTPUT):  # its own faults are reported where the inputs are read
        text = columns.text(RowReader(row.table, row.index, Findings()), OUTPUT)
        length = len(text)
    gold = placed(labels, text, row.warn)
    if text is not None:
        gold["length"] = length
    if fault := next(outside(gold[HARD] + gold[SOFT], length), None):
        row.fault("span-outside", "Rows with a gold span outside the text", fault)
    elif form.classes and not form.hard:  # a majority may be divided between classes
        is_marked = form.shares(gold, reach(gold)) > 0.5
        gold[HARD] = [[start, end] for start, end, _ in runs(is_marked.tolist())]
    cell, column = columns.get(row, "annotations"), columns["annotations"]
    if (votes := votes_by_annotator(cell)) is not None:
        gold["annotations"] = {}
        for annotator, vote in votes.items():
            marks = {
                HARD: form.read_vote(row, column, vote) or [],
                SOFT: [],
                QUOTES: quotes_in(vote),
            }
            spans = placed(marks, text, row.warn)[HARD]
            gold["annotations"][storable_text(annotator)] = spans
            if fault := next(outside(spans, length), None):
                heading = "Rows where an annotator's span is outside the text"
                row.warn("span-outside", heading, fault)
    elif not is_blank(cell):
        row.fault("bad-gold", f"Rows whose {quote(column)} is not an object of spans by annotator")
    return gold
