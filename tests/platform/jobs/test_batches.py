"""Scores that wait on one board are done together, and each still has its own outcome."""

import pytest
from django.db.models import F

from shroom_platform.boards import scores
from shroom_platform.boards.scores import compute_score
from shroom_platform.common.compression import pack
from shroom_platform.jobs import lifecycle, timing
from shroom_platform.jobs.sweeper import sweep
from shroom_platform.submissions.models import Entry, Score
from tests.examples import SCORES, predictions, variant
from tests.platform.helpers import OTHER_IDS, run_jobs


@pytest.fixture(autouse=True)
def _time_for_all(monkeypatch):
    monkeypatch.setattr(scores, "BATCH_SECONDS", 3600)


@pytest.fixture
def waiting(cast):
    """Two uploads of the Owls, the better one last, and one of the Rooks between them."""
    cast.owner.upload(predictions(probabilities=[0.9, 0.8, 0.7, 0.3, 0.2, 0.1]))
    cast.rival.upload(variant(1))
    cast.owner.upload(variant(2))
    return list(Score.objects.order_by("pk"))


def states():
    return list(Score.objects.order_by("pk").values_list("state", "attempt", "failures"))


def test_one_job_scores_all_that_wait_on_its_board(cast, waiting):
    cast.rival.upload(predictions(OTHER_IDS), "test.model-agnostic.json")
    lifecycle.run(Score, waiting[0].pk, compute_score)
    assert states() == [*[("done", 1, 0)] * 3, ("waiting", 0, 0)]
    rows = cast.anonymous.board()
    assert [row["team"] for row in rows] == ["Rooks", "Owls"]
    assert [row["metrics"] for row in rows] == [pytest.approx(SCORES)] * 2
    assert Score.objects.get(pk=waiting[0].pk).metrics == {"accuracy": 0, "spearman": -1}


def test_a_slow_score_takes_none_along(waiting, monkeypatch):
    monkeypatch.setattr(scores, "BATCH_SECONDS", 0)
    lifecycle.run(Score, waiting[0].pk, compute_score)
    assert states() == [("done", 1, 0), *[("waiting", 0, 0)] * 2]


def test_a_score_that_fails_costs_the_others_no_attempt(waiting):
    Entry.objects.filter(pk=waiting[1].entry_id).update(packed=pack(b"{}"))
    lifecycle.run(Score, waiting[0].pk, compute_score)
    assert states() == [("done", 1, 0), *[("waiting", 0, 0)] * 2]
    run_jobs()
    assert states() == [("done", 1, 0), ("waiting", 1, 1), ("done", 1, 0)]


def test_a_worker_that_is_lost_in_a_batch_costs_no_attempt(waiting, monkeypatch):
    with monkeypatch.context() as lost:
        lost.setattr(lifecycle, "hand_back", lambda jobs: None)
        with lifecycle.taken_along(Score.objects.all(), 2) as [stale, _]:
            assert states() == [*[("running", 0, 0)] * 2, ("waiting", 0, 0)]
    Score.objects.update(due_at=F("due_at") - timing.batch_lease())
    sweep()
    assert states() == [("waiting", 0, 0)] * 3
    lifecycle.run(Score, waiting[2].pk, compute_score)
    assert states() == [*[("waiting", 0, 0)] * 2, ("done", 1, 0)]  # they join no second batch
    lifecycle.claim(Score, stale.pk)
    assert not lifecycle.finish(stale)


def test_a_job_that_another_worker_has_is_not_taken_along(waiting):
    lifecycle.claim(Score, waiting[1].pk)
    lifecycle.run(Score, waiting[0].pk, compute_score)
    assert states() == [("done", 1, 0), ("running", 1, 0), ("done", 1, 0)]


def test_a_batch_takes_one_query_for_each_further_score(cast, django_assert_max_num_queries):
    cast.owner.scored(variant(0))
    for number in range(1, 11):
        cast.owner.upload(variant(number))
    first = Score.objects.filter(state="waiting").earliest("pk")
    with django_assert_max_num_queries(20 + 9):
        lifecycle.run(Score, first.pk, compute_score)
    assert set(states()) == {("done", 1, 0)}
