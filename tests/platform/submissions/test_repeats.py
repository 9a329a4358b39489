"""Predictions that a team has sent already use no quota, however the file was saved."""

import json

import pytest

from shroom_platform.submissions.models import Entry, Submission
from tests.examples import IDS, PROBABILITIES, SCORES, codes, predictions, variant, zipped
from tests.platform.helpers import OTHER_IDS, PAGES, file, run_jobs, set_rules
from tests.platform.web.browsing import visit

AWARE, AGNOSTIC = "test.model-aware.json", "test.model-agnostic.json"
BOTH = {AWARE: predictions(), AGNOSTIC: predictions(OTHER_IDS)}
TWO_FIELDS = [
    {"id": key, "label": int(p > 0.5), "score": p, "other": 1 - p}
    for key, p in zip(IDS, PROBABILITIES, strict=True)
]


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (zipped({name: json.dumps(rows, indent=4) for name, rows in BOTH.items()}), {}),
        (zipped({f"final/{name}": BOTH[name] for name in reversed(BOTH)}), {}),
        (zipped({name: rows[::-1] for name, rows in BOTH.items()}), {}),
        (zipped(BOTH), {"track": "model-aware"}),
        (predictions(), {"phase": "test"}),
    ],
    ids=["indented", "zipped again", "reordered", "track picked", "one track alone"],
)
def test_the_same_predictions_are_the_same_submission(cast, content, fields):
    set_rules(total_quota=1)
    first = cast.owner.upload(zipped(BOTH), "run.zip").json()
    again = cast.owner.upload(content, "again", **fields).json()
    assert (again["id"], codes(again["warnings"])[0]) == (first["id"], "repeat")


def test_only_the_track_that_changed_uses_quota(cast):
    set_rules(total_quota=2, counts="last")
    cast.owner.upload(zipped(BOTH), "run.zip")
    second = cast.owner.upload(zipped(BOTH | {AWARE: variant(1)}), "run.zip").json()
    assert codes(second["warnings"]) == ["repeated-track"]
    assert cast.owner.upload(variant(2)).status_code == 429
    assert cast.owner.upload(predictions(OTHER_IDS, [0.5] * 6)).status_code == 201


@pytest.mark.parametrize(("rule", "status"), [("best", 201), ("chosen", 201), ("last", 429)])
def test_going_back_to_earlier_predictions_costs_quota_only_where_the_last_counts(
    cast, rule, status
):
    set_rules(total_quota=2, counts=rule)
    assert [cast.owner.upload(variant(n)).status_code for n in (1, 2, 1)] == [201, 201, status]


def test_picking_fields_after_a_guess_is_free_while_no_score_was_shown(cast):
    set_rules(total_quota=1, results="blind")
    guessed = cast.owner.scored(TWO_FIELDS)
    assert "score" in guessed["warnings"][0]["fields"]
    picked = cast.owner.upload(TWO_FIELDS, probability_field="score").json()
    assert (picked["id"], codes(picked["warnings"])) == (guessed["id"], ["fields-picked"])
    run_jobs()
    assert cast.admin.board()[0]["metrics"] == pytest.approx(SCORES)
    assert Entry.objects.count() == 1
    assert cast.owner.upload(TWO_FIELDS, probability_field="other").status_code == 429


def test_picking_fields_after_seeing_a_score_uses_quota(cast):
    set_rules(total_quota=1, results="own")
    cast.owner.scored(TWO_FIELDS)
    assert cast.owner.upload(TWO_FIELDS, probability_field="score").status_code == 429


def test_a_repeat_does_not_rename_a_teammates_submission(cast):
    cast.owner.upload(variant(1), system="Ours", answers='{"data": "None"}')
    again = cast.teammate.upload(variant(1), system="Mine", answers='{"data": "A", "gpu": "B"}')
    assert (again.json()["system"], again.json()["answers"]) == (
        "Ours",
        {"data": "None", "gpu": "B"},
    )
    assert '"Ours"' in again.json()["warnings"][1]["message"]


def test_a_repeat_renames_the_senders_own_submission_and_says_so(cast, competition):
    cast.owner.upload(variant(1), system="Old")
    form = visit(cast.owner, f"{PAGES}submit/").form("Upload")
    answer = form.press(file=file(variant(1), "run.json"), system="New")
    assert 'Its system name was "Old", and is now "New".' in answer
    assert Submission.objects.get().system == "New"
    assert "system: Old → New" in competition.events.first().text
