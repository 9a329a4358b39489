"""What a phase and a competition are like when nothing is said."""

import tomllib

import pytest

from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.organizing.imports.plans import plan_import
from shroom_scoring import Refused
from tests.examples import codes, datapoints
from tests.platform.elements import faulty_fields
from tests.platform.helpers import PAGES, Person, apply_settings, load_with_defaults, plan
from tests.platform.portions import files

KEYS = ("results", "counts", "public_share", "daily_quota", "decimals")
LIVE = ("public", "best", 0.3, 5, 4)
BLIND = ("blind", "last", 0.3, None, None)
NEW = {"slug": "new", "split": "test", "opens": "2020-01-01 UTC"}


def rules(slug="new"):
    return Phase.objects.values_list(*KEYS).get(slug=slug)


@pytest.mark.parametrize("way", ["file", "file before the data", "page"])
@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ({}, BLIND),
        ({"results": "public"}, LIVE),
        ({"results": "own", "decimals": 2}, ("own", "best", 0.3, 5, 2)),
        ({"counts": "best", "total_quota": 3}, ("blind", "best", 0.3, None, None)),
        ({"split": "val"}, ("public", "best", 1, None, None)),
    ],
)
def test_a_new_phase_gets_the_defaults_of_its_split(way, said, expected):
    if way == "file before the data":
        apply_settings(title="Task")
    else:
        load_with_defaults({"test.model-aware.json": datapoints()})
    if way == "page":
        empty = dict.fromkeys(KEYS, "")
        Person("admin", admin=True).confirm(PAGES + "organize/new-phase/", empty | NEW | said)
    else:
        named = apply_settings(phases=[NEW | said]).changes[0].partition("By default")[2]
        assert [key in named for key in KEYS[:3]] == [key not in said for key in KEYS[:3]]
    assert rules() == expected
    assert Phase.objects.get(slug="new").is_divided == (expected[3] == 5)


def test_the_best_blind_entry_needs_a_total_quota():
    load_with_defaults(files(), open=True)
    with pytest.raises(Refused, match="total_quota"):
        apply_settings(phases=[NEW | {"counts": "best", "daily_quota": 1}])
    fields = {"split": "test", "results": "blind", "counts": "best"}
    page = Person("admin", admin=True).post(PAGES + "organize/phases/test/", fields)
    assert faulty_fields(page) == {"counts"}
    apply_settings(phases=[{"slug": "test", "results": "blind"}])
    assert rules("test")[:2] == ("blind", "last")
    Phase.objects.update(counts="best")  # as an earlier release may have stored it
    apply_settings(phases=[{"slug": "test", "counts": "best", "decimals": 3}])
    assert rules("test")[:2] == ("blind", "best")


def test_a_key_that_is_left_out_stays_and_false_removes_it():
    competition = load_with_defaults(files(), open=True)
    limits = {"closes": "2199-01-01 23:59 UTC", "daily_quota": 2, "total_quota": 9, "decimals": 3}
    apply_settings(phases=[{"slug": "test", **limits}])
    assert apply_settings(phases=[{"slug": "test"}]).changes == []
    apply_settings(phases=[{"slug": "test", **dict.fromkeys(limits, False)}])
    [exported] = tomllib.loads(export_file(competition))["phases"]
    assert [exported[key] for key in limits] == [False] * 4
    copy = apply_settings("copy", title="Copy", phases=[exported]).competition
    assert tomllib.loads(export_file(copy))["phases"] == [exported]


@pytest.mark.parametrize("share", [0, 1.5, -1, False, "half", float("nan")])
def test_a_share_must_be_a_share(share):
    with pytest.raises(Refused, match="public_share"):
        apply_settings(title="Task", phases=[NEW | {"public_share": share}])
    with pytest.raises(Refused, match="public share"):
        plan(files(), public_share=float(share) if share != "half" else 2)


def test_an_import_makes_a_hidden_competition_until_one_has_open():
    load_with_defaults(files())
    assert (Person().get(PAGES).status_code, rules("test")) == (404, LIVE)
    planned = plan_import(plan(files(), open=True, public_share=1))
    assert not planned.effects.needs_confirming
    planned.apply()
    assert (Person().get(PAGES).status_code, rules("test")) == (200, ("public", "best", 1, 5, 4))
    assert Phase.objects.get().is_default
    Competition.objects.update(is_launched=False)
    assert plan(files(), open=True).changes_anything


def test_plans_name_the_defaults_and_say_when_a_part_is_too_small():
    small = plan({"test.model-agnostic.json": datapoints()}, open=True)
    assert codes(small.warnings) == ["small-part"]
    assert "public_share = 0.3, daily_quota = 5, decimals = 4" in small.splits[0].summary
    assert "small-part" not in codes(plan(files(), open=True).warnings)
    load_with_defaults(files(), open=True)
    applied = apply_settings(phases=[{"slug": "test", "public_share": 0.9}])
    assert set(codes(applied.warnings)) == {"small-part"}


def test_practice_on_a_public_part_may_lead_up_to_a_blind_phase_but_not_follow_it():
    apply_settings(title="Task", phases=[NEW | {"opens": "2199-01-01 UTC"}])
    live = {"slug": "live", "split": "test", "results": "public"}
    with pytest.raises(Refused) as refused:
        apply_settings(phases=[{"slug": "new"}, live | {"opens": "2199-02-01 UTC"}])
    assert codes(refused.value.problems) == ["unblinds"]
    apply_settings(phases=[{"slug": "new"}, live | {"opens": "2020-01-01 UTC"}])
    assert Phase.objects.get(slug="new").official_part == "private"
