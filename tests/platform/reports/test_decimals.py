"""A phase's `decimals`: what participants get of scores while the gold is hidden."""

import html
import re
import tomllib
from urllib.parse import urljoin

import pytest

from shroom_platform.common.precision import Precision
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
from shroom_platform.submissions.models import Score
from shroom_scoring.numbers import format_metric
from tests.examples import datapoints
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import API, PAGES, load, set_rules, text
from tests.platform.reports.conftest import IDS, VOTES, add_baseline, board, run, send, table

TOO_EXACT = re.compile(r"(?<![\d:])0\.\d{3,}|\de-0\d")
SCORE_PAGES = re.compile(r"/(leaderboards|submissions|baselines|teams)/(?!.*(file|upload))")


@pytest.fixture
def sent(competition, cast):
    load({"test.model-agnostic.json": datapoints(IDS["test"], VOTES[::-1])})
    set_rules(decimals=2)
    add_baseline(competition, cast, "Base", run("test", 1, seed=3), "test")
    send(cast.rival, "test", 0.5, seed=1)
    send(cast.owner, "test", 0.2, track="model-agnostic")
    return send(cast.owner, "test", 0.2)


def crawl(person, starts):
    """Return the text of each page, download and reply about scores that links lead to."""
    pages, waiting = {}, list(starts)
    while waiting:
        url = waiting.pop()
        if url not in pages:
            pages[url] = text(person.get(url))
            links = re.findall(r'href="([^"#]+)"', pages[url])
            found = (urljoin(url, html.unescape(link)) for link in links)
            waiting += [each for each in found if SCORE_PAGES.search(each) and "sort=" not in each]
    return pages


def starts(sent):
    return [
        PAGES,
        board("test"),
        PAGES + "submissions/",
        API + "submissions",
        API + "leaderboards/test",
        API + "leaderboards/test/model-aware",
        f"/api/v1/submissions/{sent.id}",
    ]


@pytest.mark.parametrize("is_published", [False, True])
def test_no_page_download_or_reply_has_more_decimals(cast, sent, is_published):
    if is_published:
        close_phase(Phase.objects.get(slug="test"), cast.admin.user)
        publish(Phase.objects.get(slug="test"), cast.admin.user)
    pages = crawl(cast.owner, starts(sent))
    assert {url: found[0] for url, page in pages.items() if (found := TOO_EXACT.search(page))} == {}
    for part in ("compare/", "pairs/", "csv=difference", "csv=pairs", ".csv", ".json", ".tex"):
        assert any(part in url for url in pages), part
    for url in starts(sent)[1:]:
        assert TOO_EXACT.search(text(cast.admin.get(url))), url


def test_scores_are_rounded_and_ranked_exactly(cast, sent):
    scores = Score.objects.filter(entry__split__track__slug="model-aware").order_by("pk")
    for score, accuracy in zip(scores, (0.5, 0.8049, 0.7951), strict=True):
        score.metrics["accuracy"], score.intervals["accuracy"] = accuracy, [0.701, 0.899]
        score.save()
    rows = cast.owner.board()
    assert [(row["rank"], row["team"], row["metrics"]["accuracy"]) for row in rows[:2]] == [
        (1, "Rooks", 0.8),
        (2, "Owls", 0.8),
    ]
    assert rows[0]["intervals"]["accuracy"] == [0.7, 0.9]
    assert cast.admin.board()[0]["metrics"]["accuracy"] == 0.8049

    def bars():
        return re.findall(r'(?s)<svg class="bar".*?</svg>', text(cast.owner.get(board("test"))))

    before = bars()
    score.metrics["accuracy"], score.intervals["accuracy"] = 0.804, [0.704, 0.896]
    score.save()
    assert before
    assert bars() == before


def test_a_verdict_comes_from_the_exact_p_value(cast, sent):
    url = f"{board('test', 'compare')}?csv=difference&a={sent.score}"
    set_rules(decimals=1)
    rounded, exact = (table(person.get(url)) for person in (cast.owner, cast.admin))
    assert [row["At 5%"] for row in rounded] == [row["At 5%"] for row in exact]
    assert [float(row["p"]) for row in rounded] == [round(float(row["p"]), 1) for row in exact]


def test_scores_are_exact_without_the_setting_or_once_the_gold_is_public(competition, cast, sent):
    exact = cast.admin.board()
    assert cast.owner.board() != exact
    assert "rounded to 2 decimals" in texts(cast.owner.get(PAGES), "main")[0]
    assert tomllib.loads(export_file(competition))["phases"][-1]["decimals"] == 2
    set_rules()
    assert cast.owner.board() == exact
    set_rules(decimals=2)
    Split.objects.update(gold_is_public=True)
    assert cast.owner.board() == exact


def test_organizers_are_warned_of_exact_scores_even_with_a_quota(competition, cast):
    def is_warned(**rules):
        set_rules(total_quota=5, **rules)
        return "probing" in shown_codes(cast.admin.get(f"{PAGES}organize/phases/"))

    assert [is_warned(), is_warned(decimals=4), is_warned(results="blind")] == [True, False, False]


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (0.123456, "0.1235"),
        (-99.123456, "-99.1235"),
        (123.456789, "123.457"),
        (-987654321.123, "-987654000"),
        (2.0**70, f"{1.18059e21:.0f}"),
    ],
)
def test_rounding_keeps_two_more_significant_digits_than_decimals(value, written):
    rounded = Precision(4).rounded(value)
    assert (rounded, format_metric(rounded)) == (float(written), written)
