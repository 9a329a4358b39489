"""Analysis, the report and baselines, on tasks with several criteria or with classes."""

import csv
import io

import lxml.html
import pytest

from shroom_platform.organizing.metrics import plan_metrics
from shroom_platform.reports.paper.contents import contents_of
from shroom_platform.reports.paper.scope import ReportChoices, scope_of
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring.datasets.files import untracked
from tests.platform.helpers import PAGES, Person, configure, load, text
from tests.platform.web.test_kinds import member
from tests.task_examples import FACTUAL, FLUENCY, REVIEWS, captions, review_guesses, reviews, span


@pytest.fixture
def competition():
    configure(title="Reviews", task=REVIEWS)
    return load({"val.json": reviews()})


def table(person, url, **query):
    content = text(person.get(url, query)).removeprefix("\ufeff")
    return list(csv.reader(io.StringIO(content)))


def test_each_criterion_is_studied_apart(competition):
    owner = member(competition)
    url = f"/submissions/{owner.scored(review_guesses())['id']}/analysis/"
    assert table(owner, url, csv="confusion")[1] == ["Factual: yes", "2", "1"]
    assert table(owner, url, csv="confusion", criterion="fluency")[1] == ["Fluency: yes", "2", "0"]
    assert "every label right" in text(owner.get(url, {"criterion": "fluency"}))
    assert owner.get(url, {"criterion": "other"}).status_code == 404

    member(competition, "rival").scored(review_guesses(fluency=FACTUAL))
    admin, board = Person("admin", admin=True), PAGES + "leaderboards/val/main/"
    assert "the same labels" in text(admin.get(board + "compare/"))
    assert "label 3 of 6" in text(admin.get(board + "compare/", {"criterion": "fluency"}))
    hardest = [
        [row[1] for row in table(admin, board + "insights/", csv="hardest", criterion=name)[1:]]
        for name in ("factual", "fluency")
    ]
    assert hardest == [["r1", "r4"], ["r0", "r2", "r5"]]


def test_the_report_has_each_criterion(competition):
    member(competition).scored(review_guesses())
    contents = contents_of(scope_of(competition, ReportChoices()), 3, untracked)
    exhibits = {each.name: each for each in contents.exhibits}
    assert {"val_main_factual_slices", "val_main_fluency_slices"} <= exhibits.keys()
    shares = {row[0]: row[3] for row in exhibits["splits"].rows}
    assert shares == {"val, factual": 3 / 6, "val, fluency": 2 / 6}


@pytest.fixture
def two_tracks():
    """Two teams on two tracks, of which one leads on facts and the other on fluency."""
    configure(title="Reviews", task=REVIEWS | {"tracks": ["en", "fr"]})
    competition = load({"val.en.json": reviews(), "val.fr.json": reviews("f")}, open=True)
    teams = {"facts": (FACTUAL, FACTUAL), "style": (FLUENCY, FLUENCY)}
    for name, answers in teams.items():
        person = Person(name)
        join_team(person.user, ensure_team(competition, name))
        person.scored(review_guesses(*answers), "val.en.json")
        person.scored(review_guesses(*answers, prefix="f"), "val.fr.json")
    return competition


def test_the_report_ranks_by_each_criterion(two_tracks):
    contents = contents_of(scope_of(two_tracks, ReportChoices()), 3, untracked)
    exhibits = {each.name: each for each in contents.exhibits}
    assert len(exhibits) == len(contents.exhibits)
    for criterion, leader in (("factual", "facts"), ("fluency", "style")):
        assert exhibits[f"{criterion}_overall"] in contents.main
        assert exhibits[f"{criterion}_overall"].rows[0][:2] == [1, leader]
        assert exhibits[f"val_fr_{criterion}_results"].rows[0][2] == leader
    assert [row[1] for row in exhibits["fluency_best-by-track"].rows] == ["style", "style"]


def test_the_preview_of_a_metric_change_has_each_criterion(two_tracks):
    previews = plan_metrics(two_tracks, ["accuracy"], None).effects.previews()
    leaders = [(each.headings[-1], each.rows[0][0]) for each in previews]
    assert leaders.count(("Fluency Accuracy then", "style")) == 2
    assert leaders.count(("Factual Accuracy then", "facts")) == 4


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("en/", "metric=fluency_macro_f1"),
        ("en/pairs/", "metric=fluency_macro_f1"),
        ("en/compare/", "criterion=fluency"),
        ("en/insights/", "criterion=fluency"),
    ],
)
def test_switching_tracks_or_views_keeps_the_criterion(two_tracks, page, query):
    admin = Person("admin", admin=True)
    shown = lxml.html.fromstring(admin.get(f"{PAGES}leaderboards/val/{page}?{query}").content)
    links = {a.get("href") for a in shown.cssselect("nav[aria-label=Track] a, nav.views a")}
    assert len(links) > 2
    for link in links:
        assert "=fluency" in link
        assert admin.get(link).status_code == 200


def test_each_class_is_a_slice():
    gold = [captions()[0] | {"id": n, "split": "val"} for n in range(30)]
    owner = member(load({"val.jsonl": gold}))
    guesses = [{"id": n, "labels": [span(0, 3, "miscounting")]} for n in range(30)]
    url = f"/submissions/{owner.scored(guesses)['id']}/analysis/"
    rows = {row[1]: row[2:4] for row in table(owner, url, csv="slices") if row[0] == "Class"}
    assert [rows[name][0] for name in ("miscounting", "OCR", "other")] == ["30", "30", "0"]
    assert [float(rows[name][1]) for name in ("miscounting", "OCR")] == [1, 0]
