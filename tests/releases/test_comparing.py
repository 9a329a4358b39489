"""The release checks let additions pass, and report removals and changes."""

import pytest

from tests.releases import make
from tests.releases.answers import differences, lasting
from tests.releases.changes import unannounced
from tests.releases.surface import breaks

ANSWER = {"rows": [{"rank": 1, "score": 0.5}]}
SURFACE = {"score": {"has": ["--gold", "--json"], "needs": ["--gold"]}}


def test_an_answer_may_gain_keys():
    assert differences(ANSWER, {"rows": [{"rank": 1, "score": 0.5, "new": 1}], "more": 2}) == []


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ([{"rank": 1}], "rows > 0 > score is missing"),
        ([{"rank": 1, "score": 0.500001}], "rows > 0 > score was 0.5, and is 0.500001"),
        ([{"rank": None, "score": 0.5}], "rows > 0 > rank was 1, and is None"),
        ([], "rows had 1 elements, and has 0"),
    ],
)
def test_an_answer_may_not_lose_or_change_a_value(rows, fault):
    assert differences(ANSWER, {"rows": rows}) == [fault]


def test_a_daily_quota_may_start_anew_but_not_vanish():
    def changed(**quota):
        before = {"today_left": 19, "total_left": 5}
        return lasting(differences({"quota": [before]}, {"quota": [before | quota]}, "reply"))

    assert changed(today_left=20) == []
    assert changed(today_left=None) == ["reply > quota > 0 > today_left was 19, and is None"]
    assert changed(total_left=6) == ["reply > quota > 0 > total_left was 5, and is 6"]


def test_the_surface_may_grow_and_need_less():
    score = {"has": ["--gold", "--json", "--new"], "needs": []}
    assert breaks(SURFACE, {"score": score, "new": {"has": [], "needs": ["--x"]}}) == []


def test_the_surface_may_not_shrink_or_need_more():
    assert breaks(SURFACE, {}) == ["score is gone"]
    score = {"has": ["--gold", "--task"], "needs": ["--gold", "--task"]}
    assert breaks(SURFACE, {"score": score}) == ["score lost: --json", "score now needs --task"]


@pytest.fixture
def changelog(tmp_path):
    path = tmp_path / "CHANGELOG.md"
    path.write_text(
        "## 0.10.0\n- One is gone.\n  <!-- changes: one * -->\n"
        "## 0.2.0\n- Two is gone.\n  <!-- changes: two * -->\n"
    )
    return path


def test_a_change_passes_only_if_the_changelog_lists_it_after_the_release(changelog):
    faults = ["one is gone", "two is gone", "three is gone"]
    assert unannounced(faults, "0.1.0", changelog) == ["three is gone"]
    assert unannounced(faults, "0.2.0", changelog) == ["two is gone", "three is gone"]


def test_the_changelog_excuses_no_changed_score(changelog):
    faults = ["one > content > rows > 0 > metrics > f1 was 0.5, and is 0.6"]
    assert unannounced(faults, "0.1.0", changelog) == faults


def test_a_recorded_release_is_never_replaced(capsys):
    with pytest.raises(SystemExit):
        make.main(["0.1.0"])
    assert "recorded already" in capsys.readouterr().err
