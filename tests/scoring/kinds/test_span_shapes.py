"""The forms that spans come in: under a task's own keys, one to a row, or as quoted text."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from shroom_scoring import load, score
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.metrics.registry import metric_named
from shroom_scoring.tasks import read_task
from tests.scoring.datasets.test_shapes import refusal_codes
from tests.scoring.forms import delimited

TASK = {
    "kind": "spans",
    "metrics": ["char_macro_f1", "iou"],
    "classes": ["name", "number"],
    "start_key": "from",
    "end_key": "to",
    "probability_key": "sure",
    "class_key": "type",
    "fields": {"id": "doc", "output": "answer", "spans": "marks"},
}
BY_ROWS = TASK | {"span_rows": True, "fields": {"id": "doc", "output": "answer"}}
INPUTS = [{"doc": "a", "answer": "Ada met Ada in 1843"}, {"doc": "b", "answer": "Nothing"}]
SPANS = [
    {"from": 15, "to": 19, "sure": 0.9, "type": "number"},
    {"from": 0, "to": 3, "sure": 0.8, "type": "name"},
    {"from": 8, "to": 11, "sure": 0.2, "type": "name"},
]
GOLD = [INPUTS[0] | {"marks": SPANS}, INPUTS[1] | {"marks": []}]
ROWS = [{"doc": "a", "number": n, **span} for n, span in enumerate(SPANS)]
NO_SPAN = {"doc": "b", "number": 0, "from": "-", "to": "-", "sure": "", "type": "None"}
PERFECT = {"char_macro_f1": 1, "iou": 1}


def scored(predictions, gold, task):
    result = score(predictions, gold, task=task)
    return result.metrics, {warning.code for warning in result.warnings}


def test_a_spans_own_keys_are_read_and_written():
    assert load(GOLD, task=TASK) == GOLD
    assert scored(GOLD, GOLD, TASK) == (PERFECT, set())


def test_rows_of_spans_are_gathered_in_gold_and_predictions():
    task = BY_ROWS | {"no_span": ["none"]}
    rows = [ROWS[0], NO_SPAN, *ROWS[1:]]
    gold = {"inputs.json": INPUTS, "labels.json": rows}
    loaded = load(gold, task=task)
    assert [(row["spans"], row["number"]) for row in loaded] == [(SPANS, [0, 1, 2]), ([], [0])]
    assert load(loaded, task=task) == loaded
    for predictions in (io.StringIO(delimited(rows, "\t")), loaded):
        assert scored(predictions, gold, task) == (PERFECT, set())
    assert refusal_codes(score, ROWS, gold, task=task) == {"missing-id"}


def test_without_no_span_a_datapoint_with_no_row_has_none():
    gold = {"inputs.json": INPUTS, "labels.json": ROWS}
    assert scored(ROWS, gold, BY_ROWS) == (PERFECT, {"missing-id"})
    assert scored([*ROWS, {"doc": "b"}], gold, BY_ROWS) == (PERFECT, set())


def test_rows_of_spans_may_repeat_their_output_but_not_change_it():
    rows = [INPUTS[0] | row for row in ROWS]
    assert load(rows, task=BY_ROWS)[0]["spans"] == SPANS
    rows[1]["answer"] += "!"
    assert refusal_codes(load, rows, task=BY_ROWS) == {"contradiction"}


@pytest.mark.parametrize("task", [TASK, BY_ROWS, BY_ROWS | {"no_span": ["none"]}])
def test_the_sample_that_participants_see_is_taken(task):
    samples = kind_of(read_task(task)).sample_predictions()
    rows = [{"doc": "a", **samples[0]}, {"doc": "b", **samples[-1]}]
    gold = [{"doc": doc, "answer": "Nothing at all", "marks": [], "spans": []} for doc in "ab"]
    assert scored(rows, gold, task)[0]["iou"] < 1


def test_a_quoted_span_marks_its_next_occurrence_or_else_its_first():
    quoted = [
        {"text": INPUTS[0]["answer"][span["from"] : span["to"]], "sure": span["sure"]}
        | {"type": span["type"]}
        for span in SPANS
    ]
    assert scored([GOLD[0] | {"marks": quoted}, GOLD[1]], GOLD, TASK) == (PERFECT, set())
    by_rows = [{"doc": "a", **span} for span in quoted]
    assert scored(by_rows, {"a.json": INPUTS, "b.json": ROWS}, BY_ROWS)[0] == PERFECT

    task = TASK | {"metrics": ["iou"]}
    strings = [{"doc": "a", "marks": ["Ada", "Babbage", "1843"]}, {"doc": "b", "marks": ["x"]}]
    result = score(strings, GOLD, task=task)
    assert result.metrics == {"iou": 1}
    assert [(each.code, each.count) for each in result.warnings] == [("span-not-found", 2)]
    labels = [{"doc": row["doc"], "marks": row["marks"]} for row in GOLD]
    assert refusal_codes(score, strings, labels, task=task) == {"no-text"}


LENGTH = 8
spans = st.lists(
    st.tuples(st.integers(0, 6), st.integers(1, 4), st.sampled_from("abc")), max_size=3
).map(lambda drawn: [[at, min(at + size, LENGTH), 1.0, name] for at, size, name in drawn])


@given(st.lists(st.tuples(spans, spans, st.integers(1, 3)), min_size=1, max_size=4))
def test_char_macro_f1_is_scikit_learns_on_characters_and_on_resamples(drawn):
    def characters(side, times):
        found = []
        for row, copies in zip(drawn, times, strict=True):
            classes = ["-"] * LENGTH
            for start, end, _, name in row[side]:
                classes[start:end] = name * (end - start)
            found += classes * copies
        return found

    gold = [{"soft_labels": row[0], "length": LENGTH} for row in drawn]
    predicted = [{"soft_labels": row[1]} for row in drawn]
    metric, times = metric_named("char_macro_f1", "spans"), [row[2] for row in drawn]
    whole, resampled = (
        f1_score(characters(0, each), characters(1, each), average="macro")
        for each in ([1] * len(drawn), times)
    )
    assert metric.compute(gold, predicted) == pytest.approx(whole)
    counts = np.array(times, dtype=np.uint8)[:, None]
    assert metric.resample(gold, predicted, counts) == pytest.approx([resampled])
