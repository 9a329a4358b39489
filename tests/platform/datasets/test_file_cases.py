"""The small files that went wrong for tasks of one's own, each with its right result."""

import json

import pytest
from typer.testing import CliRunner

from shroom_platform.cli import app
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring.tasks import read_task
from tests.answer_examples import CLASSES, classed
from tests.examples import codes
from tests.platform.helpers import API, Person, load, plan

SPANS, BINARY = ("spans-gold.jsonl", "spans.toml"), ("binary-gold.jsonl", "binary.toml")
CLEAN = [1, 0.921792, 0.833333]


@pytest.fixture
def folder(corpus):
    return corpus / "file-cases" / "own-tasks"


def scored(folder, *names):
    run, gold, task = (str(folder / name) for name in names)
    result = CliRunner().invoke(app, ["score", run, "--gold", gold, "--task", task, "--json"])
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("names", "metrics", "warnings"),
    [
        (("spans-clean.jsonl", *SPANS), CLEAN, {}),
        (("spans-score-key.jsonl", *SPANS), CLEAN, {}),
        (("confidence-of-own-label.csv", *BINARY), [0.833333, 0.277778], {"own-confidence": 0}),
        (("zero-padded.jsonl", "zero-padded.test.jsonl", "binary.toml"), [0.75, 1], {}),
        (("spans-class-triples.jsonl", *SPANS), [1, 0.813057, 0.833333], {}),
        (("spans-inclusive-end.jsonl", *SPANS), [0.477778, 0.724221, 0.438185], {"empty-span": 2}),
        (("appended-json.json", *BINARY), [0.833333, 0.972222], {}),
        (
            ("spans-byte-offsets.jsonl", "accents-gold.jsonl", "spans.toml"),
            [1, 1, 1],
            {"byte-offsets": 2},
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_case_gets_its_score_and_its_warning(folder, names, metrics, warnings):
    reply = scored(folder, *names)
    assert list(reply["metrics"].values()) == pytest.approx(metrics, abs=1e-6)
    assert {each["code"]: each["count"] for each in reply["warnings"]} == warnings


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (("long-ids-from-spreadsheet.csv", "long-ids-gold.csv", "binary.toml"), "spreadsheet"),
        (("binary-clean.csv", "binary-gold.jsonl", "pasted-task.toml"), "no-break space"),
    ],
)
def test_a_case_is_refused_with_its_cause_first(folder, names, cause):
    assert cause in scored(folder, *names)["problems"][0]["message"]


def planned(folder, *names):
    contents = {name: (folder / name).read_bytes() for name in names}
    return plan(contents, task=read_task(folder / "binary.toml"))


def test_a_test_set_that_is_sorted_by_label_is_shuffled(folder):
    found = planned(folder, "sorted-by-label.test.csv")
    labels = [gold["criteria"]["label"]["answer"] for gold in found.splits[0].dataset.gold.values()]
    assert len(labels) == 40
    assert labels != sorted(labels)
    assert "shuffled" in codes(found.warnings)


def test_hidden_rows_in_a_public_split_need_confirming(folder):
    effects = plan_import(planned(folder, "overlap.val.csv", "overlap.test.csv")).effects
    [overlap] = effects.consequences
    assert "4" in overlap.message


def test_rounded_ids_in_a_dataset_are_named(folder):
    warnings = {each.code: each for each in planned(folder, "rounded-ids.test.csv").warnings}
    assert "1.51937E+18" in warnings["rounded-id"].message


def test_labels_of_minus_one_are_no_gold(folder):
    [split] = planned(folder, "minus-one.test.jsonl").splits
    assert (len(split.dataset.items), split.gold) == (4, "none")


def participant():
    person = Person("sender")
    join_team(person.user, ensure_team(Competition.objects.get(), "Owls"))
    return person


PADDED = [row | {"id": f"{row['id']:04}"} for row in classed()]


def test_downloads_keep_ids_as_typed():
    load({"val.json": PADDED}, task=read_task(CLASSES))
    assert Person("reader").json(f"{API}data/val/main") == PADDED


@pytest.mark.parametrize("choices", [{}, {"replace": True}])
def test_a_split_that_was_stored_without_its_zeros_keeps_its_keys(choices):
    load({"val.json": classed()}, task=read_task(CLASSES))
    assert not plan({"val.json": PADDED}, **choices).changes_anything
    [entry] = participant().scored(PADDED[::-1])["entries"]
    assert entry["metrics"]["accuracy"] == 1


def test_the_site_ignores_skipped_rows_and_matches_by_public_columns():
    rows = [row | {"topic": f"t{row['id']}"} for row in classed()]
    load({"val.json": rows}, task=read_task(CLASSES | {"skip": {"id": [3]}, "public": ["topic"]}))
    sender = participant()
    without_ids = [{"topic": r["topic"], "label": r["label"]} for r in rows if r["id"] != 3]
    for run in (rows, without_ids[::-1]):
        assert sender.scored(run)["entries"][0]["metrics"]["accuracy"] == 1
