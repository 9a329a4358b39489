"""Annotating several criteria, and spans with classes, from a pool to a release."""

import json

import pytest

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.datasets.models import Split
from shroom_scoring.analysis.datasets import describe
from shroom_scoring.tasks import builtin_task
from tests.platform.annotation.annotating import Organizer, project
from tests.platform.elements import texts
from tests.platform.helpers import configure, text
from tests.task_examples import REVIEWS, span

ITEMS = range(12)


def released(organizer):
    organizer.release()
    files = organizer.export(gold="true")
    return [row for name in files if name.startswith(("val.", "test.")) for row in files[name]]


def test_each_criterion_is_asked_and_gets_its_own_majority():
    configure(title="Reviews", task=REVIEWS)
    pool = [
        {"key": n, "asked": f"Why {n}?", "answer": f"Because {n}", "system": "m", "topic": n}
        | {"remark": "SECRET"}
        for n in ITEMS
    ]
    organizer = Organizer({"pool.json": pool}).select(drop_by="").set_rules(votes_wanted=2)
    first, second, third = organizer.invite("first", "second", "third")
    first.look()
    assert all(part in first.page for part in ("Factual?", "Fluency?", "Why "))
    assert "entail" not in first.page
    first.send("vote", **{"criterion-factual": "yes"})
    assert "Fluency?" in texts(first.page, "[role=alert]")[0]

    # The first two tie on fluency alone, so each item needs the third.
    for person, fluency in ((first, "yes"), (second, "no"), (third, "no")):
        person.look()
        for _ in ITEMS:
            person.send("vote", **{"criterion-factual": "yes", "criterion-fluency": fluency})
    votes = organizer.table("votes")
    assert len(votes) == 3 * len(ITEMS)
    assert (votes[0]["factual"], votes[0]["fluency"]) == ("1", "1")

    rows = released(organizer)
    assert {(row["wrong"], row["fluency_yes_or_no"]) for row in rows} == {("y", "no")}
    assert all(row["answer"] == f"Because {row['topic']}" for row in rows)
    assert "SECRET" not in json.dumps(rows)
    figures = describe(dataset_for(OPERATOR, Split.objects.get(slug="test")))[
        "agreement_by_criterion"
    ]
    assert [each["pairwise"] for each in figures.values()] == pytest.approx([1, 1 / 3])


def test_votes_on_criteria_are_imported_in_either_form():
    configure(title="Reviews", task=REVIEWS | {"public": [], "fields": {"output": "answer"}})
    organizer = Organizer({"pool.json": [{"id": 1, "answer": "So"}]}).select(drop_by="")
    vote = {"item": 1, "annotator": "simulated"}
    assert "fluency" in text(organizer.import_votes([vote | {"factual": 1}]))
    assert not project().assignments.exists()
    organizer.import_votes([vote | {"wrong": "n", "fluency": True}])
    assert project().assignments.get().vote == {"factual": False, "fluency": True}


@pytest.mark.parametrize("has_probabilities", [True, False])
def test_a_spans_class_goes_from_the_annotators_pen_to_the_release(has_probabilities):
    fields = {"output": "response", "spans": "labels", "votes": "votes"}
    classes = list(builtin_task("shroom-visions").classes)
    task = {"kind": "spans", "fields": fields, "classes": classes}
    configure(title="Captions", task=task | {"probabilities": has_probabilities})
    pool = [{"id": n, "response": f"Two kites {n:02}"} for n in ITEMS]
    organizer = Organizer({"pool.json": pool}).select(drop_by="").set_rules(votes_wanted=3)
    [person] = organizer.invite("first")
    person.look()
    assert texts(person.page, '[value="4"][data-key="4"][data-name=miscounting]')
    for _ in ITEMS:
        person.send("vote", marks="444055000000")
    assert json.loads(organizer.table("votes")[0]["label"]) == [
        span(0, 3, "miscounting"),
        span(4, 6, "other"),
    ]
    others = {"simulated-1": "Miscounting", "simulated-2": "ocr"}
    organizer.import_votes(
        [
            {"item": n, "annotator": who, "label": [span(0, 3, name)]}
            for n in ITEMS
            for who, name in others.items()
        ]
    )
    row = released(organizer)[0]
    if has_probabilities:
        assert row["labels"] == [
            span(0, 3, "OCR", prob=1 / 3),
            span(0, 3, "miscounting", prob=2 / 3),
            span(4, 6, "other", prob=1 / 3),
        ]
    else:
        assert row["labels"] == [span(0, 3, "miscounting")]
    assert [span(0, 3, "OCR")] in row["votes"].values()


def test_a_release_has_every_column_of_an_id_and_keeps_its_groups():
    fields = {"id": ["doc", "part"], "group": "doc", "output": "answer"}
    task = {"kind": "binary", "fields": fields, "criteria": [{"name": "wrong"}]}
    configure(title="Parts", task=task)
    pool = [{"doc": f"d{n // 2}", "part": n % 2, "answer": f"Because {n}"} for n in ITEMS]
    organizer = Organizer({"pool.json": pool}).select(drop_by="").set_rules(votes_wanted=1)
    [annotator] = organizer.invite("first")
    annotator.look()
    for _ in ITEMS:
        annotator.send("vote", **{"criterion-wrong": "yes"})
    rows = released(organizer)
    ids = {f"{row['doc']}/{row['part']}" for row in rows}
    assert len(ids) == len(ITEMS)
    assert ids == {row["id"] for row in organizer.table("ids")}
    assert {row["doc"] for row in rows} == {row["doc"] for row in pool}
