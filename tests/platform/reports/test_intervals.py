import io
import json
import re
import zipfile

import pytest

import shroom_scoring
from shroom_platform.baselines.results import plan_taking_off
from shroom_platform.organizing.archive import results_archive
from shroom_platform.organizing.results import publish
from shroom_platform.reports.paper.archive import write_report
from shroom_platform.submissions.models import Score
from tests.examples import YES, changed
from tests.platform.helpers import PAGES, load, run_jobs, set_rules, text
from tests.platform.reports.conftest import add_baseline, board, run, send, split, table


@pytest.fixture
def field(competition, cast):
    """Two teams that are close, one far behind, and a baseline."""
    add_baseline(competition, cast, "guess", run("test", 0.05), "test")
    return [
        send(cast.owner, "test", 0.15),
        send(cast.rival, "test", 0.2, seed=1),
        send(cast.third, "test", 5),
    ]


def by_team(rows):
    return {row["team"]: row for row in rows}


def test_an_interval_is_the_same_offline_in_the_api_on_pages_and_in_exports(
    competition, cast, field, tmp_path
):
    for name, content in (("gold", split("test")), ("run", run("test", 0.15))):
        (tmp_path / name).write_text(json.dumps(content))
    offline = shroom_scoring.score(tmp_path / "run", tmp_path / "gold").intervals
    expected = {name: list(interval) for name, interval in offline.items()}
    assert field[0].entries[0]["intervals"] == expected
    assert by_team(cast.anonymous.board())["Owls"]["intervals"] == expected

    export = board("test")[:-1]
    row = by_team(table(cast.anonymous.get(f"{export}.csv")))["Owls"]
    assert [float(row["spearman_low"]), float(row["spearman_high"])] == expected["spearman"]
    assert (row["rank_best"], row["rank_worst"], row["level_with_leader"]) == ("1", "2", "true")
    written = "{:.4f}, {:.4f}".format(*expected["spearman"])
    for url in (board("test"), f"{export}.md", f"{export}.tex", f"/submissions/{field[0].id}/"):
        assert written in text(cast.owner.get(url))
    with zipfile.ZipFile(
        io.BytesIO(b"".join(results_archive(competition, cast.admin.user)))
    ) as all:
        assert by_team(json.loads(all.read("submissions.json")))["Owls"]["intervals"] == expected
        assert repr(expected["spearman"][0]) in all.read("submissions.csv").decode()


def test_a_board_says_who_is_level_with_the_leader_and_follows_new_scores(cast, field):
    def standings():
        rows = cast.anonymous.board()
        return {row["team"]: (row["rank_range"], row["level_with_leader"]) for row in rows}

    assert standings() == {
        "guess": (None, None),
        "Owls": ([1, 2], True),
        "Rooks": ([1, 2], True),
        "Terns": ([3, 3], False),
    }
    page = text(cast.anonymous.get(board("test")))
    assert page.count('<svg class="bar"') == 4 * 2
    [link] = re.findall(r'href="(compare/\S+)">level with the leader', page)
    compared = table(
        cast.anonymous.get(f"{board('test')}{link.replace('&amp;', '&')}&csv=difference")
    )
    assert compared[0]["At 5%"] == "Can't be told apart"
    send(cast.third, "test", 0)
    assert standings()["Terns"] == ([1, 1], True)


def test_intervals_are_as_hidden_as_their_scores(cast, field):
    written = "{:.4f}".format(field[0].entries[0]["intervals"]["spearman"][0])
    pages = (board("test"), f"/submissions/{field[0].id}/", f"{PAGES}submissions/")
    set_rules(results="own")
    [own] = cast.owner.board()
    assert own["intervals"] == field[0].entries[0]["intervals"]
    assert (own["rank_range"], own["level_with_leader"]) == (None, None)
    assert written in text(cast.owner.get(pages[0]))
    assert written not in text(cast.rival.get(pages[0]))
    set_rules(results="blind")
    assert cast.owner.json(f"/api/v1/submissions/{field[0].id}")["entries"][0]["intervals"] is None
    assert not any(written in text(cast.owner.get(url)) for url in pages)


def test_published_results_keep_their_intervals_after_a_correction(competition, cast, field):
    set_rules(results="blind", closes="2020-02-01 UTC")
    publish(competition.phases.get(slug="test"), cast.admin.user)
    official, url = cast.anonymous.board(), f"{board('test', 'compare')}?csv=difference"
    before = table(cast.owner.get(f"{url}&a={field[0].score}"))
    load({"test.model-aware.json": changed(split("test"), 0, labels=[YES] * 5)})
    run_jobs()

    assert cast.anonymous.board() == official
    latest = Score.objects.filter(entry__submission=field[0].id).latest("pk")
    assert latest.intervals != field[0].entries[0]["intervals"]
    assert table(cast.owner.get(f"{url}&a={latest.pk}")) == before
    assert table(cast.admin.get(f"{url}&a={latest.pk}&live")) != before
    with zipfile.ZipFile(io.BytesIO(write_report(competition).content)) as report:
        results = report.read("data/test_model-aware_results.csv").decode()
    assert repr(by_team(official)["Owls"]["metrics"]["spearman"]) in results


def test_a_baseline_that_was_taken_off_cannot_be_compared_with(competition, cast, field):
    baseline = add_baseline(competition, cast, "gone", run("test", 0.3), "test")
    url = f"{board('test', 'compare')}?a={Score.objects.latest('pk').pk}"
    assert cast.owner.get(url).status_code == 200
    plan_taking_off(baseline, cast.admin.user).apply(yes=True)
    assert cast.owner.get(url).status_code == 404
