from datetime import timedelta

import pytest
from django.utils import timezone

from shroom_platform.boards.scores import compute_score
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs import lifecycle, timing
from shroom_platform.jobs.sweeper import sweep
from shroom_platform.reports.models import Report
from shroom_platform.submissions.models import Score
from shroom_worker.transport.app import app
from tests.examples import SCORES, datapoints, predictions, variant
from tests.harness.services import eventually
from tests.platform.helpers import load, run_jobs


@pytest.fixture
def job(cast):
    cast.owner.upload(predictions())
    take_messages()
    return Score.objects.get()


def take_messages():
    with app.connection_for_read() as connection:
        return connection.default_channel.queue_purge("scoring")


def fall_due():
    Score.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def test_a_job_is_published_when_its_upload_commits(cast, django_capture_on_commit_callbacks):
    take_messages()
    with django_capture_on_commit_callbacks(execute=True):
        assert cast.owner.upload(predictions()).json()["status"] == "queued"
        assert take_messages() == 0
    assert take_messages() == 1


def test_a_new_upload_is_scored_ahead_of_rescoring(cast, django_capture_on_commit_callbacks):
    for number in range(3):
        cast.owner.scored(variant(number))
    take_messages()
    with django_capture_on_commit_callbacks(execute=True):
        load({"test.model-aware.json": datapoints(model="org/maker")[:-1]}, replace=True)
        new = cast.rival.upload(predictions()[:-1]).json()["id"]
    with app.connection_for_read() as connection:
        messages = connection.SimpleQueue("scoring", no_ack=True)
        order = [messages.get_nowait().payload[0][0] for _ in range(4)]
    assert next(Score.objects.get(pk=pk).entry.submission_id for pk in order) == new


def test_a_job_is_sent_again_only_once_its_turn_has_passed(cast):
    for number in range(3):
        cast.owner.upload(variant(number))
    take_messages()
    lost, begun, in_line = Score.objects.order_by("pk")
    fall_due()
    lifecycle.claim(Score, begun.pk)
    sweep()
    assert list(Score.objects.filter(wake_ups=1)) == [lost]
    lifecycle.finish(Score.objects.get(pk=begun.pk))
    sweep()
    assert list(Score.objects.filter(wake_ups=1).order_by("pk")) == [lost, in_line]


def test_only_one_worker_gets_a_job(job):
    assert lifecycle.claim(Score, job.pk).attempt == 1
    assert lifecycle.claim(Score, job.pk) is None


def test_a_worker_that_lost_its_lease_stores_nothing(job):
    slow = lifecycle.claim(Score, job.pk)
    sweep()
    assert Score.objects.get().state == "running"
    fall_due()
    sweep()
    assert take_messages() == 1
    quick = lifecycle.claim(Score, job.pk)
    assert not lifecycle.finish(slow, metrics={"accuracy": 0})
    compute_score(quick)
    lifecycle.fail(slow, "Too late.")
    assert (Score.objects.get().state, Score.objects.get().metrics) == (
        "done",
        pytest.approx(SCORES),
    )


def test_an_unclaimed_job_is_republished_ever_less_often_and_never_fails(job):
    waits = []
    for _ in range(5):
        fall_due()
        sweep()
        sweep()
        assert take_messages() == 1
        waits.append(round((Score.objects.get().due_at - timezone.now()).total_seconds()))
    assert (waits, Score.objects.get().state) == ([4, 8, 16, 30, 30], "waiting")


def test_a_job_that_keeps_failing_gives_its_reason_and_can_be_retried(job, cast):
    def crash(_):
        raise ZeroDivisionError("a secret")

    for _ in range(3):
        lifecycle.run(Score, job.pk, crash)
    submission = job.entry.submission_id
    [entry] = cast.owner.json(f"/api/v1/submissions/{submission}")["entries"]
    assert entry["status"] == "failed"
    assert "ZeroDivisionError" in entry["error"]
    assert "a secret" not in entry["error"]
    cast.owner.post(f"/submissions/{submission}/", {"action": "retry"})
    assert Score.objects.get().state == "failed"
    cast.admin.post(f"/submissions/{submission}/", {"action": "retry"})
    run_jobs()
    assert cast.owner.board()[0]["metrics"] == pytest.approx(SCORES)


@pytest.mark.django_db(transaction=True)
def test_a_long_job_renews_a_short_lease_so_that_a_killed_one_is_soon_noticed(settings):
    settings.JOB_SECONDS = 0.3
    report = Report.objects.create(competition=Competition.objects.create(slug="task"))
    stored = Report.objects.filter(pk=report.pk)

    def work_and_be_killed(job):
        assert job.due_at <= timezone.now() + timing.lease()
        eventually(lambda: stored.get().due_at > job.due_at)

    lifecycle.run(Report, report.pk, work_and_be_killed)
    assert stored.get().state == "running"
    eventually(lambda: sweep() or stored.get().failures == 1)
