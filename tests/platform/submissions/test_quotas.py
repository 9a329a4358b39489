import pytest

from shroom_platform.submissions.models import Entry, Score, Submission
from tests.examples import codes, datapoints, predictions, variant, zipped
from tests.platform.elements import shown_codes
from tests.platform.helpers import OTHER_IDS, PAGES, load, run_jobs, set_rules, text


def statuses(person, *numbers):
    return [person.upload(variant(number)).status_code for number in numbers]


def fail_scoring():
    Score.objects.filter(state="waiting").update(state="failed", error="Our fault.")


def test_a_quota_is_shared_by_a_team_and_is_for_one_track(cast):
    set_rules(total_quota=2)
    assert statuses(cast.owner, 1) + statuses(cast.teammate, 2, 3) == [201, 201, 429]
    assert statuses(cast.rival, 4) == [201]
    assert cast.owner.upload(predictions(OTHER_IDS)).status_code == 201


def test_the_daily_quota_resets_at_midnight_in_the_deadlines_zone(cast, clock):
    set_rules(closes="2024-01-31 23:59 AoE", daily_quota=1, total_quota=5)
    clock("2024-01-20T11:59:59Z")
    assert statuses(cast.owner, 1) == [201]
    assert (
        "until 20 Jan 2024, 00:00 AoE"
        in cast.owner.upload(variant(2)).json()["problems"][0]["message"]
    )
    page = text(cast.owner.get(PAGES + "submit/"))
    assert all(words in page for words in ("0 of 1", "4 of 5", "20 Jan 2024, 00:00 AoE"))
    clock("2024-01-20T12:00:00Z")
    assert statuses(cast.owner, 2, 3) == [201, 429]


def test_refused_files_and_our_own_failures_cost_nothing(cast):
    set_rules(total_quota=1)
    assert cast.owner.upload(predictions()[:5]).status_code == 422
    assert statuses(cast.owner, 1) == [201]
    fail_scoring()
    assert statuses(cast.owner, 1, 2) == [201, 429]
    assert Submission.objects.count() == 2


def test_a_retry_never_takes_a_team_past_its_quota(cast):
    set_rules(total_quota=1)
    failed = cast.owner.upload(variant(1)).json()["id"]
    fail_scoring()
    cast.owner.scored(variant(2))
    assert shown_codes(cast.admin.act(f"/submissions/{failed}/", "retry")) == {"quota"}
    load({"test.model-aware.json": datapoints(votes_for=[1, 1, 2, 3, 4, 5])})  # nor does new gold
    run_jobs()
    assert cast.owner.json(f"/api/v1/submissions/{failed}")["status"] == "failed"
    set_rules(total_quota=2)
    cast.admin.act(f"/submissions/{failed}/", "retry")
    run_jobs()
    assert cast.owner.json(f"/api/v1/submissions/{failed}")["status"] == "scored"


def test_the_latest_good_upload_again_is_the_same_submission_even_with_no_quota_left(cast):
    set_rules(total_quota=1)
    first = cast.owner.upload(variant(1), system="a").json()
    again = cast.teammate.upload(variant(1), "renamed.json", description="More")
    assert (again.status_code, again.json()["id"]) == (201, first["id"])
    assert (again.json()["system"], again.json()["description"]) == ("a", "More")
    assert codes(again.json()["warnings"]) == ["repeat"]
    assert cast.owner.upload(variant(1), track="model-aware").json()["id"] == first["id"]


def test_an_earlier_upload_again_is_a_new_submission(cast):
    ids = [cast.owner.upload(variant(number)).json()["id"] for number in (1, 2, 1, 1)]
    assert len(set(ids[:3])) == 3
    assert ids[3] == ids[2]


def test_an_upload_with_one_track_over_quota_names_it_and_stores_nothing(cast):
    set_rules(total_quota=1)
    statuses(cast.owner, 1)
    both = {"test.model-aware.json": variant(2), "test.model-agnostic.json": predictions(OTHER_IDS)}
    [problem] = cast.owner.upload(zipped(both), "run.zip").json()["problems"]
    assert "track model-aware" in problem["message"]
    assert Submission.objects.count() == 1


@pytest.mark.parametrize(
    ("who", "action", "fields", "after"),
    [
        ("owner", "withdraw", {}, 429),
        ("admin", "void", {"reason": "Late"}, 429),
        ("admin", "void", {"reason": "Our error", "refund": "on"}, 201),
    ],
)
def test_setting_an_upload_aside_refunds_it_only_if_an_organizer_says_so(
    cast, who, action, fields, after
):
    set_rules(total_quota=2, counts="last")
    cast.owner.scored(variant(2), system="kept")
    pk = cast.owner.scored(variant(1))["id"]
    getattr(cast, who).act(f"/submissions/{pk}/", action, **fields)
    assert [row["system"] for row in cast.anonymous.board()] == ["kept"]
    assert statuses(cast.owner, 1) == [after]


def test_the_rate_limit_covers_refused_files_for_a_minute(cast, monkeypatch):
    assert {cast.owner.upload("nonsense").status_code for _ in range(60)} == {422}
    refused = cast.teammate.upload(variant(1))
    assert (refused.status_code, codes(refused.json()["problems"])) == (429, ["rate"])
    assert statuses(cast.rival, 1) == [201]
    monkeypatch.setattr("shroom_platform.submissions.quotas.RATE_SECONDS", 0)
    assert statuses(cast.owner, 1) == [201]


@pytest.mark.only_on("sqlite")
def test_sqlite_finds_a_teams_entries_through_the_team(cast, competition):
    phase, team = competition.phases.get(slug="test"), competition.teams.first()
    entries = Entry.objects.charged().filter(submission__team=team, phase=phase, split=1)
    assert "team_id" in entries.explain().splitlines()[0]
