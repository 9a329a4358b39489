"""A phase's setting is declared once, and so is the same wherever it appears."""

import tomllib

import pytest

from shroom_platform.common.declarations import settings_of
from shroom_platform.competitions.models import Phase
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.organizing.results import publish
from tests.platform.helpers import API, PAGES, set_rules
from tests.platform.web.browsing import visit

EDIT = f"{PAGES}organize/phases/test/"
CHANGED = {
    "split": "other",
    "opens": "2021-02-03 04:05 AoE",
    "closes": "2999-01-01 23:59 Europe/Paris",
    "results": "own",
    "public_share": 0.5,
    "counts": "last",
    "daily_quota": 2,
    "total_quota": 3,
    "decimals": 5,
    "overall": "mean-rank",
    "skipped": "zero",
}


def test_each_setting_goes_from_the_page_to_the_file_the_api_and_the_audit_log(cast, competition):
    assert CHANGED.keys() == settings_of(Phase).keys() - {"slug"}
    visit(cast.admin, EDIT).press("Save", **CHANGED)
    expected = {"slug": "test", **CHANGED}
    assert expected in tomllib.loads(export_file(competition))["phases"]
    assert expected in cast.owner.json(API.rstrip("/"))["phases"]
    logged = competition.events.first().text
    assert [key for key in CHANGED if f"{key}: " not in logged] == []


@pytest.mark.parametrize(("key", "limits"), [("decimals", (1, 8)), ("daily_quota", (1, 10**6))])
def test_a_form_field_has_the_limits_of_its_column(key, limits):
    field = settings_of(Phase)[key].form_field(Phase())
    assert (field.min_value, field.max_value) == limits


def test_a_choice_that_a_form_leaves_out_keeps_its_value(organizer, competition):
    set_rules(results="blind", overall="mean-rank")
    assert organizer.post(EDIT, {"split": "test", "total_quota": 3}).status_code == 302
    phase = competition.phases.get(slug="test")
    assert (phase.results, phase.overall, phase.total_quota) == ("blind", "mean-rank", 3)


def test_a_post_evaluation_phase_ranks_and_rounds_as_the_official_one_did(organizer, competition):
    set_rules(closes="2021-01-01 UTC", overall="mean-rank", decimals=3, total_quota=2)
    publish(competition.phases.get(slug="test"), organizer.user, follow=True)
    after = competition.phases.get(slug="post-evaluation")
    assert (after.overall, after.decimals, after.total_quota) == ("mean-rank", 3, None)
