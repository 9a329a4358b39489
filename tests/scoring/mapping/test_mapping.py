import random

import pytest

from shroom_scoring import Limits, Refused
from shroom_scoring.datasets.files import dataset_tables
from shroom_scoring.files.table import Table
from shroom_scoring.mapping.columns import columns_of
from shroom_scoring.mapping.guesses import guess_uses
from shroom_scoring.mapping.leaks import leak_in
from shroom_scoring.mapping.uses import Use, task_from
from shroom_scoring.problems import Findings

PROSE = ["A first sentence.", "Another, longer sentence."]


def columns(**cells):
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    return columns_of([Table("file", rows)])


def roles(**cells):
    return {name: use.role for name, use in guess_uses(columns(**cells)).items()}


def test_roles_are_guessed_from_names_and_nothing_is_guessed_to_be_public():
    assert roles(
        model_id=["org/a", "org/b"],
        uid=[1, 2],
        referenceSummary=PROSE,
        summary=PROSE,
        article=PROSE,
        annotator_note=PROSE,
        label=[0, 1],
    ) == {
        "model_id": "checkpoint",
        "uid": "id",
        "referenceSummary": "target",
        "summary": "output",
        "article": "source",
        "annotator_note": "private",
        "label": "label",
    }


def test_an_unfamiliar_header_is_found_above_rows_of_words_and_a_number():
    content = b"asked,reply,wrong\nWho?,Ada,no\nWhere?,Spain,yes\nHow many?,42,no\n"
    found = columns_of(dataset_tables(content, "own.csv", Limits(), Findings()))
    assert {each.name: len(each.cells) for each in found} == {"asked": 3, "reply": 3, "wrong": 3}


def test_with_no_familiar_name_the_longest_text_is_the_output():
    assert roles(a=["so so", "no go"], b=PROSE, c=["y", "n"]) == {
        "a": "private",
        "b": "output",
        "c": "label",
    }


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("hallucination", "yes", "no"),
        ("is_faithful", False, True),
        ("unfaithful", 1, 0),
        ("verdict", "Hallucinated", "Not hallucinated"),
        ("verdict", "not_supported", "supported"),
        ("verdict", "non-factual", "factual"),
    ],
)
def test_the_value_that_marks_a_fault_is_guessed_to_mean_yes(name, yes, no):
    uses = guess_uses(columns(output=PROSE, **{name: [no, yes]}))
    assert uses[name].answers == {yes: True, no: False}


def test_label_columns_with_one_criterion_name_make_one_criterion():
    found = columns(text=PROSE, a=["1", "0"], b=["0", "1"], c=["y", "n"], topic=PROSE, note=PROSE)
    bits = {"1": True, "0": False}
    uses = {
        "text": Use("output"),
        "a": Use("label", "wrong", bits),
        "b": Use("label", "wrong", bits),
        "c": Use("label", "clumsy", {"y": True, "n": False}),
        "topic": Use("public"),
        "note": Use("private"),
    }
    task = task_from(found, uses, ["macro_f1"])
    assert [(each.name, each.field, each.yes) for each in task.criteria] == [
        ("wrong", ("a", "b"), ("1",)),
        ("clumsy", ("c",), ("y",)),
    ]
    assert task.public == ("topic",)


def test_a_column_of_spans_makes_a_spans_task_with_their_classes():
    spans = [[{"start": 0, "end": 1, "type": name} for name in ("OCR", "ocr", "count")], []]
    found = columns(response=PROSE, marks=spans)
    task = task_from(found, guess_uses(found), ["iou_any"])
    assert (task.kind_name, task.class_key, task.classes) == ("spans", "type", ("count", "OCR"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"b": Use("output")}, 'Only one column can be the output, and "a", "b"'),
        ({"a": Use("private")}, "Choose the column that holds the output"),
        ({"c": Use("public")}, "Choose the gold"),
        ({"c": Use("label", "x", {"y": True})}, 'Say whether "n" in "c" means yes or no'),
        ({"c": Use("label", "x", {"y": True, "n": True})}, '"x" needs a value that means yes and'),
    ],
)
def test_choices_that_do_not_fit_together_are_named(changes, message):
    uses = {
        "a": Use("output"),
        "b": Use("private"),
        "c": Use("label", "x", {"y": True, "n": False}),
    }
    with pytest.raises(Refused, match=message):
        task_from(columns(a=PROSE, b=PROSE, c=["y", "n"]), uses | changes, ["f1"])


LEAKS = {
    "a copy": lambda chance, n, label: "bad" if label else "good",
    "a note on faults": lambda chance, n, label: f"See {chance.random().hex()}" if label else "",
    "a list of faults": lambda chance, n, label: [chance.random().hex()] if label else [],
    "a share of votes": lambda chance, n, label: chance.random() / 2 + label / 2,
    "a telling id": lambda chance, n, label: f"wrong-{n}" if label else f"right-{n}",
    "one sort of fault": lambda chance, n, label: int(label and chance.random() < 0.4),
}
HARMLESS = {
    "an id": lambda chance, n, label: n,
    "a text": lambda chance, n, label: chance.random().hex(),
    "a topic": lambda chance, n, label: chance.choice("abcdefghijklmnopqrst"),
    "a worse model": lambda chance, n, label: "ab"[chance.random() < 0.4 + label / 5],
    "a constant": lambda chance, n, label: "en",
}


@pytest.mark.parametrize("rate", [0.2, 0.5])
@pytest.mark.parametrize("name", [*LEAKS, *HARMLESS])
def test_a_column_leaks_if_a_simple_rule_on_it_finds_the_labels(name, rate):
    for seed in range(10):
        chance = random.Random(seed)
        labels = [chance.random() < rate for _ in range(300)]
        cells = [(LEAKS | HARMLESS)[name](chance, n, label) for n, label in enumerate(labels)]
        assert (leak_in(cells, labels) is not None) == (name in LEAKS)
