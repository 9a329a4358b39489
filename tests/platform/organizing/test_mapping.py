"""Importing a file that no task fits, by mapping its columns on the page."""

import json
import re
import tomllib

import pytest

from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_scoring import Refused
from shroom_scoring.tasks import read_task
from tests.examples import changed, codes, datapoints, zipped
from tests.pictures import described
from tests.platform.elements import attributes, numbers, shown_codes, texts
from tests.platform.helpers import Person, configure, file, load, plan, text
from tests.platform.web.browsing import visit
from tests.task_examples import REVIEWS, reviews

ROWS = [
    {
        "uid": f"q{number}",
        "user_query": f"What about {number}?",
        "reply_text": f"A rather long reply, number {number}.",
        "verdict": "wrong" if number % 3 == 0 else "fine",
        "topic": "ab"[number % 2],
        "remark": f"Made up {number} facts." if number % 3 == 0 else "",
    }
    for number in range(30)
]
COLUMNS = list(ROWS[0])
LABELLED = {"column3-role": "label", "column3-value0": "no", "column3-value1": "yes"}


@pytest.fixture
def admin():
    return Person("admin", admin=True)


def role(column, use):
    return {f"column{COLUMNS.index(column)}-role": use}


def send(admin, content=ROWS, name="val.json", button="Preview", **fields):
    page = visit(admin, "/import/")
    return page.press(button, file=file(content, name), **{"competition": "own"} | fields)


def test_an_unknown_file_is_mapped_previewed_saved_and_scored(admin):
    page = send(admin)
    assert "Define the task" in page
    assert "A rather long reply, number 1." in page
    assert shown_codes(page.press("Preview")) == {"task"}

    page = page.press("Preview", **LABELLED, **role("topic", "public"), first="mcc")
    assert "no: 20 (67%) · yes: 10 (33%)" in page
    assert not Competition.objects.exists()
    page.press("Save")
    configure("own", launched=True)

    player = Person("player")
    visit(player, "/competitions/own/team/").press("", name="Owls")
    [first, *_] = player.json("/api/v1/competitions/own/data/val/main?gold=false")
    assert first == {name: ROWS[0][name] for name in ("uid", "user_query", "reply_text", "topic")}
    assert json.dumps(first, indent=2) in page.html
    guesses = [{"uid": row["uid"], "verdict": row["verdict"]} for row in ROWS]
    assert player.scored(guesses, slug="own")["entries"][0]["metrics"] == {"mcc": 1, "accuracy": 1}


def test_the_task_file_is_downloaded_and_imports_another_file(admin):
    content = text(send(admin).form("Download").send("Download", **LABELLED))
    assert tomllib.loads(content)["criteria"] == [
        {"name": "verdict", "field": "verdict", "yes": ["wrong"], "no": ["fine"]}
    ]
    send(admin, competition="next", task_file=file(content, "own.toml")).press("Save")
    assert Competition.objects.get(slug="next").task.as_toml() == content


def test_a_public_column_that_tells_the_labels_gets_a_warning(admin):
    page = send(admin).press("Preview", **LABELLED, **role("topic", "public"))
    assert ['"uid"' in each for each in texts(page, "[data-code=leak]")] == [True]  # every third
    page = page.press("Preview", **role("remark", "public"))
    assert ['"remark"' in each for each in texts(page, "[data-code=leak]")] == [False, True]


def test_only_what_was_previewed_is_saved(admin):
    page = send(admin).press("Preview", **LABELLED).press("Save", **role("remark", "public"))
    assert 'data-code="changed"' in page.html
    assert not Competition.objects.exists()
    page.press("Save")
    assert Competition.objects.get().task.public == ("remark",)


def test_a_repeated_id_is_named_and_has_two_ways_on(admin):
    page = send(admin, [*ROWS, ROWS[1], ROWS[2] | {"uid": ""}]).press("Preview", **LABELLED)
    assert "Repeated ids (1): q1 (row 2 and row 31)" in page
    assert "With the id column private" in page
    assert "Datapoints 32" in page.press("Preview", **role("uid", "private"))
    page = page.press("Preview", skip_broken_rows="on")
    assert "Datapoints 29" in page
    assert 'id is missing or repeated (3): row 2 ("q1"), row 31 ("q1"), row 32 (empty)' in page


def test_a_broken_line_is_named_and_can_be_left_out(admin):
    content = "src,mt,wrong\nein Haus,a house,0\nja, gut,yes well,0\nein Hund,a cat,1\n"
    page = send(admin, content, "val.csv").press("Preview")
    assert numbers(*texts(page, "[data-code=syntax]"))[-2:] == [1, 3]
    assert "Leave out broken rows” and preview again" in page
    page.press("Preview", skip_broken_rows="on").press("Save")
    rows = admin.json("/api/v1/competitions/own/data/val/main")
    assert [(row["mt"], row["wrong"]) for row in rows] == [("a house", "0"), ("a cat", "1")]


def test_a_command_is_told_of_the_option_that_leaves_rows_out():
    files = {"val.model-agnostic.json": datapoints([1, 2, 3, 4, 5, 5])}
    with pytest.raises(Refused, match="Use --skip-broken-rows"):
        plan(files)
    kept = plan(files, skip_broken_rows=True)
    assert (len(kept.splits[0].dataset.items), codes(kept.warnings)) == (4, ["left-out"])


def test_inputs_and_labels_in_two_files_are_mapped_together(admin):
    inputs = [{name: row[name] for name in COLUMNS[:3]} for row in ROWS]
    labels = [{"uid": row["uid"], "verdict": row["verdict"]} for row in reversed(ROWS)]
    page = send(admin, zipped({"val.inputs.json": inputs, "val.labels.json": labels}), "a.zip")
    assert "no: 20 (67%) · yes: 10 (33%)" in page.press("Preview", **LABELLED)


def test_a_known_file_can_be_mapped_too_and_its_images_are_asked_for(admin):
    page = send(admin, described("a.png", "b.png"), "val.jsonl", "Choose the columns myself")
    page = page.press("Preview").press("Save")
    assert "images" in texts(page, ".callout.success")[-1]
    task = Competition.objects.get().task
    assert (task.kind_name, task.classes, task.fields["image"]) == (
        "spans",
        ("invention",),
        "image_name",
    )


def mapping_beside(admin, page):
    [link] = attributes(page, "#own-columns a", "href")
    return visit(admin, link)


def test_a_competition_with_data_refuses_an_unknown_file_and_offers_the_mapping(admin):
    load({"val.model-agnostic.json": datapoints()}, "own")
    rows = [{"id": 1, "answer": "It is so.", "label": 0, "src": "Is it?"}]
    page = send(admin, rows, "test.model-agnostic.json")
    assert shown_codes(page) == {"not-a-dataset"}
    page = mapping_beside(admin, page).press("Preview", **{"column1-role": "output"})
    assert "answer" in texts(page, "#about-task")[0]


def test_a_preview_names_the_built_in_task_and_offers_the_mapping(admin):
    page = send(admin, datapoints(), "val.model-agnostic.json")
    assert "shroom-2024" in texts(page, "#about-task")[0]
    assert texts(mapping_beside(admin, page), "fieldset.column h3")[0] == "id"


def test_a_running_competitions_mapping_starts_from_its_task(admin):
    task = read_task(REVIEWS | {"metrics": ["mcc", "f1", "recall"], "description": "Reviews."})
    load({"val.json": reviews("v")}, "own", task=task)
    page = send(admin, reviews(), "test.json", "Choose the columns myself").press("Preview")
    assert texts(page, "#about-task") == []
    page.press("Save")
    assert Competition.objects.get().task == task
    assert Split.objects.count() == 2


def test_another_type_of_gold_brings_its_own_metrics(admin):
    page = send(admin, [row | {"topic": n % 5} for n, row in enumerate(ROWS)])
    page = page.press("Preview", **role("verdict", "private"), **role("topic", "rating"))
    page.press("Save")
    task = Competition.objects.get().task
    assert (task.kind_name, task.metrics) == ("ratings", ("spearman", "pearson"))


def test_probabilities_are_turned_on_from_the_task_page(admin):
    send(admin).press("Preview", **LABELLED).press("Save")
    page = visit(admin, "/competitions/own/organize/task/")
    assert shown_codes(page.press("Change the metrics", first="roc_auc")) == {"bad-task"}
    page.press("Change the metrics", first="roc_auc", probabilities="on")
    task = Competition.objects.get().task
    assert (task.probabilities, task.metrics[0]) == (True, "roc_auc")


def test_rows_without_a_label_can_be_left_out_of_both_files(admin):
    inputs = [{name: row[name] for name in COLUMNS[:3]} for row in ROWS]
    labels = changed(
        [{"uid": row["uid"], "verdict": row["verdict"]} for row in ROWS], 4, verdict=""
    )
    page = send(admin, zipped({"val.inputs.json": inputs, "val.labels.json": labels}), "a.zip")
    page = page.press("Preview", **LABELLED)
    assert shown_codes(page) == {"no-gold"}
    assert "Leave out broken rows” and preview again" in page
    page = page.press("Preview", skip_broken_rows="on")
    assert numbers(*texts(page, "[data-code=left-out]")) == [1, 5]
    page.press("Save")
    assert Split.objects.get().version.item_count == 29


def test_each_entry_of_a_list_can_be_a_datapoint_with_its_votes(admin):
    def sentence(number, *votes):
        return {"sentence": f"Sentence {number}.", "votes": [{"said": vote} for vote in votes]}

    content = [
        {
            "article": f"Article {n}.",
            "summary": [sentence(n, "no", "no", "yes"), sentence(9, "yes")],
        }
        for n in range(3)
    ]
    page = send(admin, content)
    assert shown_codes(page.press("Preview")) == {"task"}
    page.press("Preview", **{"column4-value0": "yes", "column4-value1": "no"}).press("Save")
    task = Competition.objects.get().task
    assert (task.rows, task.criteria[0].votes) == ("summary", "summary.votes.said")
    assert Split.objects.get().version.item_count == 6


def test_a_file_with_no_table_is_refused_with_its_cause(admin):
    assert shown_codes(send(admin, "[]", button="Choose the columns myself")) == {"empty"}


def test_a_tasks_pages_speak_only_of_what_it_has(admin):
    send(admin, open="on").press("Preview", **LABELLED).press("Save")
    load({"val.model-aware.json": datapoints(model="org/maker")}, "shroom")
    player = Person("player")

    def words(slug):
        visit(player, f"/competitions/{slug}/team/").press("", name="Owls")
        pages = ("", "data/", "data/val/main/", "data/val/main/1/", "submit/")
        found = [player.get(f"/competitions/{slug}/{page}") for page in pages]
        whole = " ".join(texts(page, "main")[0] for page in found if page.status_code == 200)
        return set(re.findall("checkpoint|model-aware|several tracks|votes|probability", whole))

    assert words("shroom") >= {"checkpoint", "several tracks"}
    assert words("own") == set()
