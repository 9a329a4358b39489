import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from shroom_platform.teams.membership import register
from tests.examples import IDS, SCORES, predictions
from tests.platform.helpers import OTHER_IDS, PAGES, Person, text
from tests.scoring.forms import mapped

PERFECT = predictions(IDS, [0, 0.1, 0.2, 0.6, 0.7, 0.8])
BOARD = PAGES + "leaderboards/test/model-aware/"


@pytest.fixture
def enter(competition):
    def enter(team, *runs):
        person = Person(f"p{competition.teams.count()}")
        register(person.user, competition, team, accepts=True)
        for number, rows in enumerate(runs):
            person.scored(rows, system=f"run {number}")

    return enter


def test_each_team_has_one_row_with_its_best_entry(enter):
    enter("A", predictions(), PERFECT, predictions(), PERFECT)
    [row] = Person().board()
    assert (row["rank"], row["team"], row["baseline"], row["system"]) == (1, "A", False, "run 1")
    assert row["metrics"] == {"accuracy": 1, "spearman": 1}


def test_spearman_breaks_ties_full_ties_share_a_rank_and_undefined_is_last(enter):
    enter("constant", mapped(predictions(), p=lambda _: 0.5))
    enter("inverted", mapped(predictions(), p=lambda p: 1 - p))
    enter("tied", predictions())
    enter("also tied", mapped(predictions(), p=lambda p: p / 2))
    enter("best", PERFECT)
    ranks = [(row["rank"], row["team"]) for row in Person().board()]
    assert ranks == [(1, "best"), (2, "tied"), (2, "also tied"), (4, "inverted"), (5, "constant")]


def test_sorting_reorders_the_rows_and_keeps_their_ranks(enter):
    enter("b", PERFECT)
    enter("a", predictions())
    for sort, ranks in (
        ("", "12"),
        ("team", "21"),
        ("-team", "12"),
        ("spearman", "21"),
        ("?", "12"),
    ):
        page = text(Person().get(BOARD, {"sort": sort}))
        assert "".join(re.findall(r'class="rank">\s*(\d)', page)) == ranks


def test_scoring_one_track_leaves_the_other_as_it_was(cast):
    cast.owner.scored(predictions(OTHER_IDS))
    before = cast.owner.board(track="model-agnostic")
    cast.owner.scored(PERFECT)
    assert cast.owner.board(track="model-agnostic") == before
    assert before[0]["metrics"] == pytest.approx(SCORES)


def test_a_teams_name_stays_text(enter):
    enter("<b>x</b> & co", PERFECT)
    assert "&lt;b&gt;x&lt;/b&gt; &amp; co" in text(Person().get(BOARD))


@pytest.mark.parametrize("url", [BOARD, PAGES + "submissions/"])
def test_more_teams_take_no_more_queries(cast, enter, url):
    counts = []
    for teams in ("a", "bcde"):
        for team in teams:
            enter(team, PERFECT, predictions())
        with CaptureQueriesContext(connection) as queries:
            assert cast.admin.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
