"""Competitions whose answers are classes or ratings, from the import to the report."""

import io
import zipfile

import pytest

from shroom_platform.reports.paper.contents import contents_of
from shroom_platform.reports.paper.figures import render
from shroom_platform.reports.paper.scope import ReportChoices, scope_of
from shroom_scoring.datasets.files import untracked
from tests.answer_examples import (
    CLASSES,
    RATINGS,
    classed,
    rated,
    rescaled,
    swapped,
    with_criterion,
)
from tests.platform.annotation.annotating import Organizer
from tests.platform.elements import texts
from tests.platform.helpers import API, PAGES, configure, load, text
from tests.platform.web.test_kinds import member
from tests.platform.web.test_plugins import broken_pages

CONFUSION = [["no", 4, 0, 0], ["intrinsic", 0, 0, 4], ["extrinsic", 0, 4, 0]]
SCATTER = [[row["consistency"], 10 * row["consistency"]] for row in rated()]
CASES = {
    "classes": (CLASSES, classed(), swapped, "confusion", CONFUSION),
    "ratings": (RATINGS, rated(), rescaled, "scatter", SCATTER),
}


@pytest.mark.parametrize("case", CASES)
def test_an_upload_is_scored_studied_and_reported(case):
    task, rows, predict, exhibit, expected = CASES[case]
    configure(title="Answers", task=task)
    competition = load({"val.json": rows})
    owner, rival = member(competition), member(competition, "rival")
    kit = zipfile.ZipFile(io.BytesIO(b"".join(rival.get(f"{API}kit"))))
    sample = kit.read("task-kit/sample-submission/val.main.json")
    assert rival.scored(sample)["status"] == "scored"
    scored = owner.scored(predict(rows))
    assert None not in scored["entries"][0]["intervals"].values()

    study = owner.get(f"/submissions/{scored['id']}/analysis/").context["study"]
    shown = {each.name: each for each in study.exhibits()}
    assert shown[exhibit].rows == expected
    assert len(study.errors) == (8 if case == "classes" else 0)
    assert broken_pages() == []

    contents = contents_of(scope_of(competition, ReportChoices()), 3, untracked)
    [reported] = [each for each in contents.exhibits if each.name == f"val_main_{exhibit}"]
    assert reported.rows == expected
    assert reported.chart is None or render(reported.chart)[0].startswith(b"%PDF")


@pytest.mark.parametrize("kind", CASES)
def test_the_pages_open_before_the_task_is_settled(kind):
    configure(title="Answers", kind=kind)
    assert broken_pages() == []


def test_classes_without_a_side_have_errors_but_no_curves():
    configure(title="Answers", task=with_criterion(CLASSES, hallucinated=None))
    owner = member(load({"val.json": classed()}))
    scored = owner.scored(swapped(classed()))
    study = owner.get(f"/submissions/{scored['id']}/analysis/").context["study"]
    assert [each.name for each in study.exhibits()] == ["slices", "confusion", "errors"]
    page = text(owner.get(f"{PAGES}data/val/main/", {"label": "extrinsic"}))
    assert len(texts(page, ".output")) == 4


@pytest.mark.parametrize(
    ("task", "wrong", "answers", "gold", "votes"),
    [
        (CLASSES, "both", ["no", "extrinsic", "extrinsic"], "extrinsic", 3),
        (RATINGS, "6", ["1", "2,5", "5"], 1.75, 2),
    ],
)
def test_annotators_answer_with_a_class_or_a_number(task, wrong, answers, gold, votes):
    """Two votes are wanted, and a third is asked for only to settle a tie between classes."""
    configure(title="Answers", task=with_criterion(task, votes="votes"))
    name = task["criteria"][0]["name"]
    pool = [{k: v for k, v in row.items() if k != "label"} for row in classed(8)]
    organizer = Organizer({"pool.json": pool}).select(drop_by="").set_rules(votes_wanted=2)
    for person, answer in zip(organizer.invite("first", "second", "third"), answers, strict=True):
        person.look()
        while texts(person.page, "#vote"):
            person.send("vote", **{f"criterion-{name}": wrong})
            assert texts(person.page, "[role=alert]")
            person.send("vote", **{f"criterion-{name}": answer})
    table = organizer.table("votes")
    assert len(table) == votes * len(pool)
    assert organizer.import_votes(table).context["imported"].unchanged == len(table)
    organizer.release()
    rows = organizer.export(gold="true")["test.main.json"]
    assert {(row[name], len(row["votes"])) for row in rows} == {(gold, votes)}
