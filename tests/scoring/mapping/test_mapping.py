import random

import pytest

from shroom_scoring import Limits, Refused
from shroom_scoring.datasets.files import dataset_tables, kinds_of, recognized
from shroom_scoring.files.table import Table
from shroom_scoring.mapping.columns import columns_of
from shroom_scoring.mapping.guesses import guess_uses
from shroom_scoring.mapping.leaks import leak_in
from shroom_scoring.mapping.uses import Use, kind_chosen, offered_metrics, task_from, uses_in
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import builtin_task
from tests.examples import answers, datapoints, summaries

PROSE = ["A first sentence.", "Another, longer sentence."]


def table(**cells):
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    return Table("file", rows)


def columns(**cells):
    return columns_of([table(**cells)])


def guessed_task(**cells):
    found = columns(**cells)
    uses = guess_uses(found)
    offered = offered_metrics(found, kind_chosen(use.role for use in uses.values()), None)
    return task_from(found, uses, [metric.name for metric in offered[:2]])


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


def test_a_label_with_more_than_two_values_is_proposed_as_classes():
    task = guessed_task(response=[*PROSE, "So so."], label=["no", "intrinsic", "extrinsic"])
    [criterion] = task.criteria
    assert (task.kind_name, task.metrics) == ("classes", ("macro_f1", "accuracy"))
    assert criterion.classes == ("extrinsic", "intrinsic", "no")
    assert set(criterion.hallucinated) == {"extrinsic", "intrinsic"}
    assert guessed_task(response=PROSE * 2, label=[0, 1, 2, 1]).criteria[0].hallucinated == ()


def test_a_nested_score_is_proposed_as_a_rating():
    scores = [{"consistency": value} for value in (1, 0.5, 0.25, 0)]
    task = guessed_task(summary=PROSE * 2, scores=scores, system_id=[0] * 4)
    [criterion] = task.criteria
    assert (task.kind_name, task.fields) == ("ratings", {"id": "", "output": "summary"})
    assert (criterion.name, criterion.field) == ("consistency", ("scores.consistency",))
    assert criterion.higher == "faithful"


def test_columns_that_only_together_tell_rows_apart_are_the_id_and_the_first_is_the_group():
    cells = {"output": PROSE * 20, "label": [0, 1] * 20, "question_id": sorted([*range(20)] * 2)}
    task = guessed_task(**cells, answer_id=[1, 2] * 20)
    assert (task.id_columns, task.fields["group"]) == (("question_id", "answer_id"), "question_id")
    task = guessed_task(**cells, uid=list(range(40)))
    assert (task.fields["id"], task.fields["group"]) == ("uid", "question_id")


@pytest.mark.parametrize(
    ("name", "rows"),
    [("shroom-2024", datapoints()), ("mu-shroom", answers()), ("frank", summaries())],
)
def test_a_task_that_is_mapped_again_changes_only_where_a_choice_does(name, rows):
    task, found = builtin_task(name), columns_of([Table("file", [r | {"x": 1} for r in rows])])
    uses = uses_in(task, found)
    assert task_from(found, uses, task.metrics, probabilities=True, present=task) == task
    uses["x"] = Use("public")
    changed = task_from(found, uses, task.metrics, probabilities=True, present=task)
    assert changed.as_dict() == task.as_dict() | {"public": [*task.public, "x"]}


@pytest.mark.parametrize(
    ("cells", "name"),
    [
        ({"id": [1, 2], "label": [0, 1]}, "shroom-2024"),
        ({"id": [1, 2], "labels": [[0, 1], [1, 1]], "batch": "ab"}, "shroom-2024"),
        ({"id": [1, 2], "question": PROSE, "answer": PROSE, "label": [0, 1]}, None),
        ({"Response_ID": "ab", "Segment_Type": "cd", "Label": [0, 1]}, None),
        ({"id": [1, 2], "label": ["intrinsic", "extrinsic"]}, None),
        ({"id": [1, 2], "labels": [[{"start": 0, "end": 1}], []]}, None),
        ({"source_id": [1, 2], "response": PROSE}, "ragtruth"),
        ({"source_id": [1, 2], "response": PROSE, "label": [0, 1]}, None),
        ({"index": [1, 2], "output_text": PROSE, "context": PROSE}, None),
    ],
)
def test_a_file_is_taken_for_a_built_in_task_only_on_clear_evidence(cells, name):
    kind = recognized(table(**cells))
    assert (kind and kind.task.name) == name


def test_plain_labels_beside_unknown_texts_are_no_built_in_tasks():
    tables = [table(id=[1, 2], answer=PROSE), table(id=[1, 2], label=[0, 1])]
    assert kinds_of(tables, None, Findings()) == []


LEAKS = {
    "an id with a telling end": lambda chance, n, label: f"{n}_{int(label)}",
    "an id in the labels' order": lambda chance, n, label: f"k{n + 1000 * label}",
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


def test_numbers_tell_labels_that_take_turns():
    assert leak_in(range(100), ["right", "wrong"] * 50).share == 1
