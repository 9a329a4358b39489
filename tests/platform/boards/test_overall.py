"""The table of all tracks."""

import csv
import io
from types import SimpleNamespace

import pytest

from shroom_platform.boards.overall import overall_table
from shroom_platform.boards.ranks import Row, ranking_key, ranks_of
from shroom_platform.common.tables import Table
from shroom_platform.competitions.models import Phase, Track
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
from shroom_platform.organizing.teams import plan_ruling
from shroom_scoring.metrics import Metric
from tests.examples import datapoints, predictions
from tests.platform.elements import shown_codes
from tests.platform.helpers import API, OTHER_IDS, PAGES, load, set_rules, text
from tests.platform.web.browsing import visit

SCORE = Metric("score", "Score", "", "1")
ERROR = Metric("error", "Error", "", "1", higher_is_better=False)
SCORES = {
    "en": {"Solo": 0.9, "Steady": 0.5, "Uneven": 0.6, "base": 0.4},
    "fi": {"Steady": 0.5, "Uneven": 0.2, "base": 0.5},
    "zh": {"Steady": 0.5, "Uneven": 0.6, "base": 0.45},
}
PAGE = f"{PAGES}leaderboards/test/"


def table_of(scores, metric=SCORE, **rule):
    """Combine made-up boards. A name in lower case is a baseline's."""
    phase, views = Phase(slug="test", **rule), []
    for track, by_name in scores.items():
        keys = {name: ranking_key({metric.name: v}, [metric]) for name, v in by_name.items()}
        ranks = ranks_of(key for name, key in keys.items() if name.istitle())
        rows = [Row(name, "", None, {metric.name: value}, 0) for name, value in by_name.items()]
        rows = [
            row._replace(team_id=hash(row.name), rank=ranks[keys[row.name]])
            if row.name.istitle()
            else row
            for row in rows
        ]
        board = SimpleNamespace(phase=phase, track=Track(slug=track))
        parts = {"metric": "", "metrics": [metric], "ranking": [metric], "published_at": None}
        parts |= {"part": "whole", "other_part": None}
        views.append(SimpleNamespace(board=board, rows=rows, is_whole=True, **parts))
    return overall_table(views)


def order(table):
    return [(row.rank, row.name, row.mean and round(row.mean, 3)) for row in table.rows]


@pytest.mark.parametrize(
    ("rule", "solo", "words"),
    [
        ({}, (None, None), "Only teams that entered every track"),
        ({"skipped": "ignored"}, (1, 0.9), "over the tracks that it entered"),
        ({"skipped": "zero"}, (3, 0.3), "counts as 0"),
        ({"skipped": "last"}, (1, 0.533), "its worst team's score"),
        ({"overall": "mean-rank"}, (None, None), "mean rank by Score"),
        ({"overall": "mean-rank", "skipped": "ignored"}, (1, 1), "that it entered"),
        ({"overall": "mean-rank", "skipped": "last"}, (3, 2.333), "one place below"),
        ({"overall": "mean-rank", "skipped": "zero"}, (3, 2.333), "one place below"),
    ],
)
def test_the_rule_decides_where_a_team_of_one_language_stands(rule, solo, words):
    table = table_of(SCORES, **rule)
    assert (solo[0], "Solo", solo[1]) in order(table)
    assert words in str(table.rule)


def test_baselines_stand_among_the_teams_unranked_and_incomplete_teams_come_last():
    table = table_of(SCORES)
    expected = [(1, "Steady", 0.5), (2, "Uneven", 0.467), (None, "base", 0.45)]
    assert order(table) == [*expected, (None, "Solo", None)]
    assert [row.entered for row in table.rows] == [3, 3, 3, 1]
    assert [track.title for track in table.tracks] == ["English", "Finnish", "Chinese"]
    by_rank = order(table_of(SCORES, overall="mean-rank"))
    assert by_rank[:2] == [(1, "Uneven", 1.667), (2, "Steady", 2)]


def test_equal_means_share_a_rank_whatever_the_order_and_an_undefined_one_is_last():
    scores = {
        "a": {"One": 0.1, "Two": 0.3, "Odd": None},
        "b": {"One": 0.2, "Two": 0.2, "Odd": 1.0},
        "c": {"One": 0.3, "Two": 0.1, "Odd": 1.0},
    }
    assert order(table_of(scores)) == [(1, "One", 0.2), (1, "Two", 0.2), (3, "Odd", None)]


def test_where_lower_is_better_skipping_a_track_is_no_gain():
    table = table_of(SCORES, ERROR, skipped="zero")
    teams = [row for row in order(table) if row[0]]
    assert teams == [(1, "Uneven", 0.467), (2, "Steady", 0.5), (3, "Solo", 0.667)]
    assert "worst team's score" in str(table.rule)


def test_a_track_named_for_a_task_is_not_taken_for_a_language():
    assert [Track(slug=slug).title for slug in ("mt", "qa", "eu")] == ["mt", "qa", "Basque"]


def test_latex_folds_a_wide_table_into_blocks_that_repeat_the_names():
    table = Table(["Team", *map(str, range(14))], [["Owls", *range(14)]], fixed=1)
    assert table.blocks() == [[0, *range(1, 8)], [0, *range(8, 15)]]
    assert table.as_latex().count("Owls") == 2


@pytest.fixture
def entered(cast):
    """Owls have entered both tracks, and Rooks one."""
    for person, ids, track in (
        (cast.owner, None, "model-aware"),
        (cast.owner, OTHER_IDS, "model-agnostic"),
        (cast.rival, OTHER_IDS, "model-agnostic"),
    ):
        rows = predictions(ids) if ids else predictions()
        person.scored(rows, phase="test", track=track)
    return cast


def test_the_first_board_has_all_tracks_and_agrees_with_each(entered):
    visitor = entered.anonymous
    assert visitor.get(f"{PAGES}leaderboards/")["Location"] == PAGE
    assert "Only teams that entered every track" in text(visitor.get(PAGE))
    rows = visitor.json(f"{API}leaderboards/test")["rows"]
    assert [(r["rank"], r["team"], r["entered"]) for r in rows] == [
        (1, "Owls", 2),
        (None, "Rooks", 1),
    ]
    for track in ("model-aware", "model-agnostic"):
        assert {r["team"]: r["tracks"][track] for r in rows if track in r["tracks"]} == {
            r["team"]: {"score": r["metrics"]["accuracy"], "rank": r["rank"]}
            for r in visitor.board(track=track)
        }
    export = f"{PAGES}leaderboards/test."
    owls, rooks = csv.DictReader(io.StringIO(text(visitor.get(export + "csv")).lstrip("\ufeff")))
    assert float(owls["mean_accuracy"]) == rows[0]["mean"]
    assert rooks["model-aware_accuracy"] == rooks["rank"] == ""
    assert r"\textbf{" in text(visitor.get(export + "tex"))
    assert "Only teams" in text(visitor.get(export + "md"))


@pytest.mark.parametrize("rule", [{"overall": "mean-rank"}, {"skipped": "last"}])
def test_a_hidden_table_has_nothing_that_follows_from_a_rivals_score(entered, rule):
    set_rules(results="own")
    Phase.objects.update(**rule)
    [own] = entered.rival.json(f"{API}leaderboards/test")["rows"]
    assert (own["team"], own["rank"], own["mean"]) == ("Rooks", None, None)
    assert own["tracks"]["model-agnostic"]["rank"] is None
    assert entered.rival.get(f"{PAGES}leaderboards/test.csv").status_code == 404
    assert "Owls" not in text(entered.rival.get(f"{PAGES}teams/"))
    set_rules(results="blind")
    assert entered.rival.json(f"{API}leaderboards/test")["rows"] == []
    assert len(entered.admin.json(f"{API}leaderboards/test")["rows"]) == 2


def test_the_table_is_frozen_at_publishing(competition, entered):
    admin = entered.admin
    close_phase(competition.phases.get(slug="test"), admin.user)
    publish(competition.phases.get(slug="test"), admin.user)
    published = entered.anonymous.json(f"{API}leaderboards/test")
    plan_ruling(competition.teams.get(name="Owls"), "Too good", admin.user).apply(yes=True)
    load({"late.json": datapoints(range(700, 706))}, split="test", track="late")
    assert entered.anonymous.json(f"{API}leaderboards/test") == published
    assert published["published_at"]
    live = admin.json(f"{PAGES}leaderboards/test.json?live")
    assert ([row["team"] for row in live["rows"]], len(live["tracks"])) == (["Rooks"], 3)


def test_a_published_phase_gets_another_rule_only_by_being_published_again(competition, entered):
    close_phase(competition.phases.get(slug="test"), entered.admin.user)
    publishing = f"{PAGES}organize/results/test/"
    visit(entered.admin, publishing).press("Publish the results").confirm("Publish")
    edited = visit(entered.admin, f"{PAGES}organize/phases/test/").press("Save", skipped="zero")
    assert shown_codes(edited) == {"published"}
    visit(entered.admin, publishing).press("Publish again", skipped="zero").confirm("Publish")
    table = entered.anonymous.json(f"{API}leaderboards/test")
    assert (table["skipped"], [row["rank"] for row in table["rows"]]) == ("zero", [1, 2])
    assert competition.events.filter(text__contains="skipped: unranked → zero").exists()
