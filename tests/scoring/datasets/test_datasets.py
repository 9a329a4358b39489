import pytest

from shroom_scoring import Limits, Refused
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.files.names import official_name
from shroom_scoring.kinds.outputs.inputs import reference
from shroom_scoring.problems import Findings
from tests.examples import NO, YES, P, changed, codes, datapoints, encoded, without
from tests.scoring.forms import delimited, lines, workbook

ROWS = datapoints(model="org/model", ref="src", fluent=True, label_src=1, label_tgt=NO)


def load(content):
    findings = Findings()
    datasets = load_datasets(encoded(content), "data.json", Limits(), findings)
    findings.refuse_if_faulty()
    return datasets[0][1], findings.warnings


def exported(dataset, spelling):
    return [dataset.kind.export(item.inputs, item.gold, spelling) for item in dataset.items]


def test_label_and_share_are_derived_from_the_votes():
    dataset, _ = load(ROWS)
    assert dataset.kind.export({}, dataset.items[3].gold) == {
        "labels": [YES, YES, YES, NO, NO],
        "label": YES,
        P: 0.6,
        "fluent": True,
        "label_src": True,
        "label_tgt": False,
    }


def test_the_proposals_spelling_is_written_and_read():
    dataset, _ = load(ROWS)
    proposal = exported(dataset, "proposal")
    assert proposal[3] == {
        "id": 11,
        "src": "Source 3",
        "tgt": "Target 3",
        "hyp": "Output 3",
        "modeltype": "TS",
        "reference": "src",
        "ckpt": "org/model",
        "annotations": [1, 1, 1, 0, 0],
        "label": 1,
        "fluent": True,
        "label_src": True,
        "label_tgt": False,
    }
    again, _ = load(proposal)
    assert again.content_hash == dataset.content_hash
    assert exported(again, "release") == exported(dataset, "release")


@pytest.mark.parametrize("form", [lines, delimited, workbook, lambda rows: delimited(rows, "\t")])
def test_the_hash_is_of_the_content_not_the_form(form):
    rows = changed(changed(ROWS, 0, src=' "Ünï",\n\u2028字 '), 1, tgt="a, b; c")
    assert (
        load(form(rows))[0].content_hash == load(rows)[0].content_hash != load(ROWS)[0].content_hash
    )


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"label": YES}, '"label" contradicts the votes'),
        ({P: 0.4}, "contradicts the votes"),
        ({"labels": [1, 0]}, "tied vote and no label"),
        ({"labels": [1, "?"]}, "not a list of labels"),
        ({"labels": None}, "without a label"),
        ({"task": ["QA"]}, "is not a name"),
        ({"ref": "both"}, "not one of src, tgt, either"),
        ({"hyp": ["a"]}, "is not text"),
    ],
)
def test_a_bad_row_is_named(fields, words):
    with pytest.raises(Refused) as refused:
        load(changed(ROWS, 1, **fields))
    [problem] = refused.value.problems
    assert words in problem.message
    assert problem.examples[0].startswith("row 2 (id 7")


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"labels": [1, 1, 0], P: 0.67}, "few-votes"),
        ({"labels": [1, 0], "label": YES}, "few-votes"),
        ({"src": float("nan")}, "empty-text"),
        ({"tgt": None}, "empty-text"),
        ({"hyp": "a\0b"}, "invalid-characters"),
        ({"note": "x"}, "extra-fields"),
    ],
)
def test_an_odd_row_loads_with_a_warning(fields, warning):
    assert codes(load(changed(ROWS, 1, **fields))[1]) == [warning]


def test_without_ids_keys_follow_the_texts_and_tell_repeats_apart():
    rows = without(ROWS, "id")
    keys = list(load([*rows, rows[0]])[0].positions)
    assert len(keys) == 7
    assert list(load(rows[:2:-1])[0].positions) == keys[5:2:-1]


@pytest.mark.parametrize(
    ("fields", "side"),
    [
        ({"task": "DM"}, "tgt"),
        ({"task": "TS"}, "src"),
        ({"task": "Sum"}, "src"),
        ({"task": "MT"}, "either"),
        ({"task": "PG"}, "either"),
        ({"task": "DM", "ref": "src"}, "src"),
        ({"task": "PG", "tgt": ""}, "src"),
        ({"task": "TS", "ref": "src", "src": " "}, "tgt"),
    ],
)
def test_the_reference_has_a_default_and_is_never_empty(fields, side):
    assert reference({"src": "a", "tgt": "b", **fields}) == side


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dev.zip/val.model-aware.v2.json", ("val", "model-aware")),
        ("Test_Model-Agnostic (1).csv", ("test", "model-agnostic")),
        ("trial-v1.json", ("trial", None)),
        ("val-secret.model-aware.json", ("val-secret", "model-aware")),
        ("val_and_test.json", (None, None)),
    ],
)
def test_official_names_give_split_and_track(name, expected):
    assert official_name(name) == expected
