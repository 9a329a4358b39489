"""Reading datasets of the `spans` kind."""

from shroom_scoring.files.cells import is_blank, storable, storable_text, to_structure
from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.spans.labels import HARD, SOFT, outside, read_labels, read_spans
from shroom_scoring.problems import Findings

OUTPUT = "model_output_text"
BY_PRODUCTS = ("model_output_tokens", "model_output_logits")


def read_inputs(row: RowReader) -> Fields:
    inputs: Fields = {
        "lang": row.text("lang").strip(),
        "model_input": row.text("model_input"),
        OUTPUT: row.text(OUTPUT, required=True),
        "model_id": row.text("model_id"),
    }
    for field in BY_PRODUCTS:
        if not is_blank(cell := row.get(field)):
            inputs[field] = storable(to_structure(cell))
    tokens, logits = (inputs.get(field) for field in BY_PRODUCTS)
    if isinstance(tokens, list) and isinstance(logits, list) and len(tokens) != len(logits):
        row.warn(
            "token-count", "Rows with unequal numbers of tokens and logits, loaded as they are"
        )
    return inputs


def read_gold(row: RowReader) -> Fields:
    length = len(RowReader(row.table, row.index, Findings()).text(OUTPUT))
    labels = read_labels(row)
    if labels is None:
        return {}
    if fault := next(outside(labels[HARD] + labels[SOFT], length), None):
        row.fault("span-outside", "Rows with a gold span outside the text", fault)
    gold = {**labels, "length": length}
    votes = to_structure(row.get("annotations"))
    if isinstance(votes, dict):
        gold["annotations"] = {}
        for annotator, cell in votes.items():
            spans = read_spans(row, "annotations", cell, soft=False) or []
            gold["annotations"][storable_text(annotator)] = spans
            if fault := next(outside(spans, length), None):
                row.warn(
                    "span-outside", "Rows where an annotator's span is outside the text", fault
                )
    elif not is_blank(votes):
        row.fault("bad-gold", 'Rows whose "annotations" is not an object of spans by annotator')
    return gold
