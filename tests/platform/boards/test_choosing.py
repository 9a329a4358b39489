"""A team can always tell which of its uploads counts, even before there is any gold."""

from datetime import timedelta

import pytest
from django.utils import timezone

from shroom_platform.boards import entries
from shroom_platform.submissions.models import Submission
from shroom_platform.web import receipts
from shroom_scoring import Refused
from tests.examples import codes, datapoints, predictions, variant, without, zipped
from tests.platform.elements import conflicts, numbers, shown_codes, texts
from tests.platform.helpers import OTHER_IDS, PAGES, load, run_jobs, set_rules
from tests.platform.web.browsing import visit

UNCHOOSE = "button[value=unchoose]"

AWARE, AGNOSTIC = "test.model-aware.json", "test.model-agnostic.json"
GOLD = {AWARE: datapoints(model="org/maker"), AGNOSTIC: datapoints(OTHER_IDS)}


@pytest.fixture(autouse=True)
def _blind_and_without_gold(competition):
    load({name: without(rows, "labels") for name, rows in GOLD.items()}, replace=True)
    set_rules(results="blind", counts="chosen", total_quota=3)


def both_tracks(number):
    other = predictions(OTHER_IDS, [number / 10] * 6)
    return zipped({AWARE: variant(number), AGNOSTIC: other})


def send(person, number):
    return person.upload(both_tracks(number), "run.zip").json()["id"]


def counts(person, pk):
    shown = person.json(f"/api/v1/submissions/{pk}")["entries"]
    return {entry["track"].removeprefix("model-") for entry in shown if entry["counts"]}


def page(person, pk):
    return visit(person, f"/submissions/{pk}/")


@pytest.mark.parametrize("rule", ["last", "chosen"])
def test_the_entry_that_will_count_is_marked_before_the_gold_is_loaded(cast, rule):
    set_rules(results="blind", counts=rule)
    first, last = send(cast.owner, 1), send(cast.owner, 2)
    before = [counts(cast.owner, pk) for pk in (first, last)]
    assert before == [set(), {"aware", "agnostic"}]
    assert "It counts, as it is the team's last upload." in page(cast.owner, last)
    load(GOLD)
    run_jobs()
    assert [counts(cast.owner, pk) for pk in (first, last)] == before
    standings = Submission.objects.filter(entries__scores__standings__isnull=False)
    assert {each.pk for each in standings} == {last}


def test_an_upload_after_a_choice_is_told_that_it_does_not_count(cast):
    chosen = send(cast.owner, 1)
    assert "counts: last" in page(cast.owner, chosen)
    assert "counts: chosen" in page(cast.owner, chosen).press("Choose it")
    later = cast.teammate.upload(variant(2)).json()
    [warning] = later["warnings"]
    assert warning["code"] == "not-counting"
    assert chosen in numbers(warning["message"])
    assert later["entries"][0]["counts"] is False
    assert "doesn't count" in visit(cast.owner, f"{PAGES}submissions/")
    page(cast.owner, later["id"]).press("Choose it")
    assert codes(cast.owner.json(f"/api/v1/submissions/{later['id']}")["warnings"]) == []


def test_a_choice_is_taken_back_for_one_track_or_for_all(cast):
    chosen, last = send(cast.owner, 1), send(cast.owner, 2)
    form = page(cast.owner, chosen).press("Choose it").form("Take the choice back")
    answer = form.press(tracks=form.data["tracks"][:1])
    assert f"On model-agnostic, submission {last} counts, as it is the team's last" in answer
    assert (counts(cast.owner, chosen), counts(cast.owner, last)) == ({"aware"}, {"agnostic"})
    assert texts(answer, UNCHOOSE)
    assert texts(answer.press("Take the choice back"), UNCHOOSE) == []
    assert counts(cast.owner, last) == {"aware", "agnostic"}


def test_a_choice_is_refused_for_a_wrong_track_or_after_the_deadline(cast):
    submission = Submission.objects.get(pk=send(cast.owner, 1))
    with pytest.raises(Refused, match='isn\'t on "en"'):
        entries.choose(submission, ["en"], cast.owner.user, timezone.now())
    entries.choose(submission, ["model-aware"], cast.owner.user, timezone.now())
    with pytest.raises(Refused, match="can't be taken back"):
        entries.unchoose(
            submission, ["model-aware", "model-agnostic"], cast.owner.user, timezone.now()
        )
    set_rules(closes="2021-01-01 UTC")
    with pytest.raises(Refused, match="can't be taken back"):
        entries.unchoose(submission, [], cast.owner.user, timezone.now())


@pytest.mark.parametrize("way", ["page", "api"])
def test_a_request_that_waited_past_the_deadline_is_still_in_time(cast, monkeypatch, clock, way):
    first, last = send(cast.owner, 1), send(cast.owner, 2)
    receipt = receipts.Receipt(timezone.now())
    monkeypatch.setattr(receipts, "receipt_of", lambda request: receipt)
    set_rules(closes=f"{receipt.at:%Y-%m-%d %H:%M} UTC")
    clock((receipt.at + timedelta(minutes=2)).isoformat())

    def ask(pk, action, button):
        if way == "page":
            page(cast.owner, pk).press(button)
        else:
            cast.owner.post(f"/api/v1/submissions/{pk}/{action}", content_type="application/json")
        return counts(cast.owner, first)

    assert ask(first, "choose", "Choose it") == {"aware", "agnostic"}
    assert ask(first, "unchoose", "Take the choice back") == set()
    assert ask(last, "withdraw", "Withdraw it") == {"aware", "agnostic"}


def test_an_old_page_does_not_replace_a_teammates_choice_unseen(cast):
    first, second = send(cast.owner, 1), send(cast.owner, 2)
    left_open = page(cast.owner, first)
    page(cast.teammate, second).press("Choose it")
    assert second in numbers(*dict(conflicts(left_open.press("Choose it"))))
    assert counts(cast.owner, first) == set()


def test_withdrawing_says_what_counts_next_before_and_after(cast):
    first, last = send(cast.owner, 1), send(cast.owner, 2)
    words = f"On model-agnostic, model-aware, submission {first} counts"
    assert f"Without it: {words}" in page(cast.owner, last)
    assert f"Withdrawn. {words}" in page(cast.owner, last).press("Withdraw it")


def test_withdrawing_the_last_entry_with_no_quota_left_must_be_confirmed(cast):
    set_rules(total_quota=1)
    only = send(cast.owner, 1)
    asked = page(cast.owner, only).press("Withdraw it")
    assert shown_codes(asked) == {"last-entry"}
    assert not Submission.objects.get().is_withdrawn
    assert "the team has no entry" in asked.confirm("Withdraw")
    assert Submission.objects.get().is_withdrawn


def test_restoring_takes_the_refund_back(cast):
    voided, _ = send(cast.owner, 1), send(cast.owner, 2)
    page(cast.admin, voided).press("Void it", reason="Late").press("Restore it")
    assert [cast.owner.upload(variant(number)).status_code for number in (3, 4)] == [201, 429]


def test_restoring_beyond_the_quota_must_be_confirmed(cast):
    voided, _, _ = (send(cast.owner, number) for number in (1, 2, 3))
    page(cast.admin, voided).press("Void it", reason="Late")
    send(cast.owner, 4)
    asked = page(cast.admin, voided).press("Restore it")
    assert shown_codes(asked) == {"over-quota"}
    assert Submission.objects.get(pk=voided).voided_for
    assert "Restored." in asked.confirm("Restore")
