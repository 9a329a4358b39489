"""Heavy analyses are jobs whose results are kept, behind the same gates and never out of date."""

from datetime import timedelta

import pytest
from django.utils import timezone

from shroom_platform.datasets.models import Split
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
from shroom_platform.reports import studies, study_jobs, tasks
from shroom_platform.reports.models import Study
from shroom_platform.submissions.models import Submission
from shroom_platform.teams.membership import rename_team
from tests.platform.elements import texts
from tests.platform.helpers import configure, set_rules
from tests.platform.reports.conftest import add_baseline, board, run, send, table
from tests.platform.reports.test_staleness import CHANGES, correct_val, phase_of

WAITING = "#study progress"


@pytest.fixture(autouse=True)
def _everything_is_heavy(monkeypatch):
    monkeypatch.setattr(study_jobs, "QUICK", 0)


def run_studies():
    for pk in Study.objects.filter(state="waiting").values_list("pk", flat=True):
        tasks.study(pk)


def opened(person, url):
    person.get(url)
    run_studies()
    return person.get(url)


def test_each_page_waits_for_one_job_and_then_shows_what_it_would_have(
    competition, cast, monkeypatch
):
    sent = send(cast.owner, "val", 0.3)
    send(cast.rival, "val", 0.6, seed=1)
    add_baseline(competition, cast, "Base", run("val", 1))
    pages = [sent.page, *(board("val", view) for view in ("compare", "pairs", "insights", "pilot"))]
    shown = []
    for page in pages:
        assert [len(texts(cast.admin.get(page), WAITING)) for _ in range(2)] == [1, 1]
        assert "HX-Refresh" not in cast.admin.get(page, headers={"HX-Request": "true"})
        run_studies()
        assert "HX-Refresh" in cast.admin.get(page, headers={"HX-Request": "true"})
        shown.append(texts(cast.admin.get(page), "main"))
    assert list(Study.objects.values_list("state", flat=True)) == ["done"] * len(pages)
    monkeypatch.setattr(study_jobs, "QUICK", 10**12)
    assert shown == [texts(cast.admin.get(page), "main") for page in pages]


def test_a_table_that_is_not_ready_is_not_sent_as_a_file(cast):
    url = send(cast.owner, "val", 0.5).page + "?csv=errors"
    assert cast.owner.get(url).status_code == 503
    assert table(opened(cast.owner, url))[0]["Output"].startswith("val output")


def test_a_kept_result_passes_the_gates_for_each_viewer(cast):
    page = send(cast.owner, "test", 0.5).page
    assert texts(opened(cast.admin, page), "article.item")
    assert cast.rival.get(page).status_code == 404
    for is_public in (False, True, False):
        Split.objects.update(gold_is_public=is_public)
        assert bool(texts(cast.owner.get(page), "article.item")) == is_public
        assert cast.owner.get(f"{page}?csv=slices").status_code == (200 if is_public else 404)
    assert Study.objects.count() == 1


def test_kept_pairs_are_rounded_for_each_viewer(cast):
    send(cast.owner, "test", 0.3)
    send(cast.rival, "test", 0.6, seed=1)
    url = board("test", "pairs") + "?metric=spearman&csv=pairs-spearman"
    [exact] = table(opened(cast.admin, url))
    assert table(cast.anonymous.get(url)) == [exact]
    set_rules(decimals=1)
    [rounded] = table(cast.anonymous.get(url))
    assert (
        float(rounded["A less B"]) == round(float(exact["A less B"]), 1) != float(exact["A less B"])
    )
    assert Study.objects.count() == 1


def test_no_result_outlives_a_change_of_gold_or_metrics(cast):
    url = send(cast.owner, "val", 0.3).page + "?csv=slices"
    before = table(opened(cast.owner, url))
    correct_val()
    corrected = table(opened(cast.owner, url))
    assert corrected[0] != before[0]
    configure(ranked_by=["spearman"])
    assert list(table(opened(cast.owner, url))[0]) != list(corrected[0])


def test_the_notice_on_published_results_follows_each_change(competition, cast):
    sent = send(cast.owner, "val", 0.3)
    close_phase(phase_of(competition), None)
    publish(phase_of(competition), cast.admin.user)
    changes = [
        lambda: None,
        lambda: rename_team(competition.teams.get(name="Owls"), "Larks", cast.owner.user),
        lambda: Submission.objects.filter(pk=sent.id).update(system="Second thoughts"),
        lambda: add_baseline(competition, cast, "Base", run("val", 1)),
    ]
    for count, change in enumerate(changes):
        change()
        assert texts(cast.admin.get(board("val")), "#check-val progress")
        assert len(texts(opened(cast.admin, board("val")), CHANGES)) == count
        assert not texts(cast.rival.get(board("val")), "#check-val")
    publish(phase_of(competition), cast.admin.user)
    assert not texts(opened(cast.admin, board("val")), "#check-val")


def test_one_person_queues_only_a_few_and_old_results_go(cast, monkeypatch):
    pages = [send(cast.owner, "val", 0.5, seed).page for seed in range(3)]
    assert all(texts(cast.owner.get(page), WAITING) for page in pages)
    assert Study.objects.count() == study_jobs.MOST_QUEUED == 2
    run_studies()
    monkeypatch.setattr(study_jobs, "MOST_KEPT", 1)
    assert texts(opened(cast.owner, pages[2]), "article.item")
    assert Study.objects.count() == 2


def test_a_failure_is_shown_and_later_tried_again(cast, monkeypatch):
    page = send(cast.owner, "val", 0.5).page
    with monkeypatch.context() as broken:
        broken.setattr(studies, "confident_errors", None)
        for _ in range(3):
            response = opened(cast.owner, page)
    assert texts(response, "#study.error")
    Study.objects.update(finished_at=timezone.now() - timedelta(minutes=6))
    assert texts(opened(cast.owner, page), "article.item")
