from datetime import datetime

import pytest

from shroom_platform.common.times import Moment, day_around
from shroom_scoring import Refused
from tests.examples import SCORES, codes, variant
from tests.platform.elements import shown_codes
from tests.platform.helpers import PAGES, run_jobs, set_rules, text


@pytest.mark.parametrize(
    ("closes", "in_time", "late"),
    [
        ("2024-01-31 23:59 AoE", "2024-02-01T11:59:59.999Z", "2024-02-01T12:00:00Z"),
        ("2024-01-31 aoe", "2024-02-01T11:59:59Z", "2024-02-01T12:00:00Z"),
        ("2024-01-31 23:59 UTC+5:30", "2024-01-31T18:29:59Z", "2024-01-31T18:30:00Z"),
        ("2024-01-31T12:00:30-03:00", "2024-01-31T15:00:30Z", "2024-01-31T15:00:31Z"),
        # The nights before and after each change of the clocks, and the minute before each.
        ("2024-03-30 23:59 Europe/Paris", "2024-03-30T22:59:59Z", "2024-03-30T23:00:00Z"),
        ("2024-03-31 01:59 Europe/Paris", "2024-03-31T00:59:59Z", "2024-03-31T01:00:00Z"),
        ("2024-03-31 23:59 Europe/Paris", "2024-03-31T21:59:59Z", "2024-03-31T22:00:00Z"),
        ("2024-11-02 23:59 America/New_York", "2024-11-03T03:59:59Z", "2024-11-03T04:00:00Z"),
        ("2024-11-03 00:59 America/New_York", "2024-11-03T04:59:59Z", "2024-11-03T05:00:00Z"),
        ("2024-11-03 23:59 America/New_York", "2024-11-04T04:59:59Z", "2024-11-04T05:00:00Z"),
    ],
)
def test_a_deadline_includes_its_last_second_and_no_more(cast, clock, closes, in_time, late):
    set_rules(closes=closes)
    clock(in_time)
    assert cast.owner.upload(variant(1)).status_code == 201
    clock(late)
    refused = cast.owner.upload(variant(2))
    assert (refused.status_code, codes(refused.json()["problems"])) == (403, ["closed"])
    run_jobs()  # scored after the deadline, and still on the board
    assert cast.anonymous.board()[0]["metrics"] == pytest.approx(SCORES)
    deadline = Moment.parse(closes, is_deadline=True)
    assert Moment.parse(str(deadline), is_deadline=True) == deadline


def test_a_phase_and_its_inputs_open_on_the_second(cast, clock):
    set_rules(opens="2024-01-10 00:00 AoE")
    for now, statuses in (
        ("2024-01-10T11:59:59Z", [403, 404]),
        ("2024-01-10T12:00:00Z", [201, 200]),
    ):
        clock(now)
        replies = cast.owner.upload(variant(1)), cast.owner.get(PAGES + "data/test/model-aware/")
        assert [reply.status_code for reply in replies] == statuses


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("2024-03-31 02:30 Europe/Paris", "doesn't exist"),
        ("2024-10-27 02:30 Europe/Paris", r"comes twice.*UTC\+02:00 or UTC\+01:00"),
        ("2024-02-30 12:00 UTC", "day is out of range"),
        ("2024-01-31 23:59", "needs a zone"),
        ("2024-01-31 23:59 PST", "not a time zone"),
        ("2024-01-31 23:59 ../../etc/passwd", "not a time zone"),
        ("31/01/2024", "Write it like"),
    ],
)
def test_a_time_in_doubt_is_refused(written, words):
    with pytest.raises(Refused, match=words):
        Moment.parse(written)


def test_a_day_on_which_the_clocks_go_back_has_25_hours():
    start, end = day_around(datetime.fromisoformat("2024-10-27T12:00Z"), "Europe/Paris")
    assert [start.isoformat(), end.isoformat()] == [
        "2024-10-26T22:00:00+00:00",
        "2024-10-27T23:00:00+00:00",
    ]


def test_an_extension_is_for_its_team_alone(cast, competition, clock):
    set_rules(closes="2024-01-31 23:59 AoE")
    clock("2024-02-02T11:59:59Z")
    url = f"{PAGES}organize/teams/{competition.teams.get(name='Owls').pk}/"
    assert shown_codes(cast.admin.act(url, "extend", phase="test", closes="2024-01-30 AoE")) == {
        "bad-time"
    }
    cast.admin.act(url, "extend", phase="test", closes="2024-02-01 23:59 AoE")
    assert [each.upload(variant(1)).status_code for each in (cast.teammate, cast.rival)] == [
        201,
        403,
    ]
    assert "1 Feb 2024, 23:59 AoE" in text(cast.owner.get(PAGES + "submit/"))
    assert "1 Feb 2024" not in text(cast.rival.get(PAGES))
    assert "End the extensions now" in text(cast.admin.get(PAGES + "organize/results/test/"))
    clock("2024-02-02T12:00:00Z")
    assert cast.owner.upload(variant(2)).status_code == 403
