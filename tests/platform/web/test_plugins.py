"""Metrics and kinds from another package, run to a board."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from shroom_platform.submissions.models import Entry
from shroom_scoring import Refused
from shroom_scoring.kinds import registry as kinds
from shroom_scoring.metrics import registry as metrics
from shroom_scoring.tasks import read_task, stored_task
from tests.examples import codes
from tests.platform.helpers import API, PAGES, Person, configure, load, text
from tests.platform.web.test_kinds import member
from tests.task_examples import REVIEWS, review_guesses, reviews

PLUGIN = Path(__file__).parents[2] / "plugin"
RATINGS = {"kind": "rating", "fields": {"output": "text", "rating": "score"}}


def restart():
    """Forget what was installed, as a new process would."""
    for cached in (kinds._added, kinds.kind_of, metrics._entry_points, stored_task):
        cached.cache_clear()


@pytest.fixture
def uninstall(tmp_path, monkeypatch):
    """Lays the package out as pip does, and gives a function that removes it again."""
    info = tmp_path / "ratings-2.5.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ratings\nVersion: 2.5\n")
    shutil.copy(PLUGIN / "entry_points.txt", info)
    shutil.copy(PLUGIN / "ratings.py", tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    restart()

    def uninstall():
        if str(tmp_path) in sys.path:
            sys.path.remove(str(tmp_path))
        sys.modules.pop("ratings", None)
        restart()

    yield uninstall
    uninstall()


def broken_pages():
    """Follow an admin's links through the competition, and return the pages that fail."""
    admin = Person("admin", admin=True)
    admin.raise_request_exception = False
    waiting, statuses = ["/", PAGES], {}
    while waiting:
        if (url := waiting.pop()) not in statuses:
            response = admin.get(url)
            statuses[url] = response.status_code
            waiting += re.findall(rf'href="((?:{PAGES}|/submissions/)[^"?#]*)', text(response))
    assert len(statuses) > 20
    return [url for url, status in statuses.items() if status >= 500]


def test_a_plain_function_gets_intervals_and_one_that_fails_is_undefined(uninstall):
    configure(title="Reviews", task=REVIEWS | {"metrics": ["hit_rate", "accuracy", "broken"]})
    owner = member(load({"test.json": reviews()}, open=True))
    scored = owner.scored(review_guesses())
    [row] = owner.board(track="main")
    assert row["metrics"]["factual_hit_rate"] == pytest.approx(4 / 6)
    assert row["intervals"]["factual_hit_rate"] == row["intervals"]["factual_accuracy"]
    assert row["metrics"]["factual_broken"] is None
    assert "ValueError" in scored["warnings"][0]["message"]
    assert "SECRET" not in str(scored)
    assert "factual_hit_rate:2.5" in Entry.objects.get().scores.get().signature

    uninstall()
    scored = owner.scored(review_guesses())
    assert scored["entries"][0]["metrics"]["factual_hit_rate"] is None
    assert scored["entries"][0]["metrics"]["fluency_accuracy"] == 1
    assert "no installed package provides it" in str(scored["warnings"])
    assert broken_pages() == []


def test_a_package_that_fails_to_load_is_named_and_spoils_nothing_else(uninstall):
    with pytest.raises(Refused, match=r'fails to load \(ModuleNotFoundError\).*"hit_rate"'):
        read_task(REVIEWS | {"metrics": ["unloadable"]})
    assert kinds.kind_names() == ["binary", "classes", "rating", "ratings", "spans", "words"]


def test_a_kind_needs_no_judge_and_has_no_annotation(uninstall, monkeypatch):
    monkeypatch.delattr(kinds.kind_class("rating"), "judge")
    configure(title="Ratings", task=RATINGS)
    rows = [{"id": n, "text": f"Text {n}", "score": n % 5 + 1} for n in range(12)]
    owner = member(load({"val.json": rows}))
    scored = owner.scored([{"id": n, "score": 3} for n in range(12)])
    study = owner.get(f"/submissions/{scored['id']}/analysis/").context["study"]
    assert [exhibit.name for exhibit in study.exhibits()] == ["slices"]
    assert broken_pages() == []
    assert Person("chair", admin=True).get(PAGES + "organize/annotation/").status_code == 404


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_kind_runs_to_a_board(uninstall, is_kept):
    configure(title="Ratings", task=RATINGS)
    rows = [{"id": n, "text": f"Text {n}", "score": n} for n in range(1, 6)]
    competition = load({"val.json": rows})
    near, far = member(competition, "near"), member(competition, "far")
    far.scored([{"id": n, "score": 5} for n in range(1, 6)])
    near.scored([{"id": n, "score": 3} for n in range(1, 6)])
    board = near.board("val", "main")
    assert [(row["team"], row["metrics"]) for row in board] == [
        ("near", {"distance": pytest.approx(1.2)}),
        ("far", {"distance": 2}),
    ]
    assert near.json(API + "data/val/main") == rows
    assert "1 to 5 stars" in text(near.upload([{"id": n, "score": 9} for n in range(1, 6)]))

    if not is_kept:
        uninstall()
        assert codes(near.upload(rows).json()["problems"]) == ["missing-kind"]
    assert broken_pages() == []
