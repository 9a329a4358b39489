"""Spans in the usual form skip most of the reading, and must come out as they would with it."""

from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from shroom_scoring import Limits
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.kinds.spans.labels import SpanForm
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import builtin_task
from tests.examples import encoded

STARTS = st.sampled_from([0, 0, 0, 1, 1, 2, 2, 5, -1, 1.0, True])
ENDS = st.sampled_from([5, 5, 7, 7, 9, 9, 10, 10, 11, "7"])
SHARES = st.sampled_from([0.0, 0.2, 0.2, 0.6, 0.6, 1.0, 1.0, 1, 1.5, None])
PAIRS = st.lists(st.tuples(STARTS, ENDS), max_size=2)
SOFT = st.lists(st.fixed_dictionaries({"start": STARTS, "end": ENDS, "prob": SHARES}), max_size=2)


def read(row):
    findings = Findings()
    task = builtin_task("mu-shroom")
    [(_, dataset)] = load_datasets(encoded([row]), "val.json", Limits(), findings, task=task)
    return repr(dataset.items), findings.fault.gathered(), findings.warnings


@given(PAIRS, SOFT, PAIRS)
def test_the_gold_and_its_problems_are_the_same_either_way(hard, soft, vote):
    row = {"id": "a", "lang": "EN", "model_input": "?", "model_output_text": "ten chars."}
    row |= {"model_id": "m", "hard_labels": hard, "soft_labels": soft, "annotations": {"x": vote}}
    with mock.patch.object(SpanForm, "_is_plain_list", return_value=False):
        in_full = read(row)
    assert read(row) == in_full
