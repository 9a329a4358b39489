"""Real processes are killed, frozen and restarted during a stream of uploads."""

import json
import os
import signal
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
import redis

from tests.end_to_end.conftest import load_example, site_or_skip
from tests.examples import SCORES, encoded, variant
from tests.harness import services
from tests.harness.services import eventually, free_port
from tests.harness.site import STACKS

STALLS, CRASHES = 555, 666
RECOVERY_SECONDS, PATIENCE_SECONDS = 60, 3
SHORT_LEASE = {"SHROOM_JOB_SECONDS": "12"}
"""One test waits out the usual lease, to show the time of recovery. The others needn't."""
COUNT_SCORES = """
import json
from shroom_platform.submissions.models import Score, Submission
stored = list(Submission.objects.filter(competition__slug="task").values_list("pk", flat=True))
scores = Score.objects.filter(entry__submission__in=stored)
print(json.dumps([stored, list(scores.values_list("entry__submission", "attempt"))]))
"""
SEND_AGAIN = """
from shroom_worker.transport.app import app
for pk in [*range(1, 30)] * 2:
    app.send_task("shroom.score", [pk])
"""


class Stream:
    """Uploads one file after another, and remembers what was acknowledged."""

    def __init__(self, site):
        self.site, self.acknowledged, self.others = site, [], []
        self.client = site.participant("task", "owls")
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def send(self, number):
        files = {"file": ("run.json", encoded(variant(number)))}
        return self.client.post("competitions/task/submissions", files=files)

    def _run(self):
        number = 1_000
        while not self._ended.wait(0.15):
            try:
                reply = self.send(number := number + 1)
            except httpx.TransportError as error:
                self.others.append(error)
            else:
                (self.acknowledged if reply.status_code == 201 else self.others).append(reply)

    def go_on(self, uploads=5):
        enough = len(self.acknowledged) + uploads
        eventually(lambda: len(self.acknowledged) >= enough)

    def stall(self):
        """Upload a file whose scoring stalls, and return the process that is scoring it."""
        marker = Path(self.site.env["STALLED"])
        marker.unlink(missing_ok=True)
        self.acknowledged.append(self.send(STALLS))
        eventually(marker.exists, pause=0.01)
        return psutil.Process(int(marker.read_text()))

    def end(self):
        self._ended.set()
        self._thread.join()

    def settle(self):
        """Every acknowledged upload gets its one right score. Returns each one's attempts."""
        self.end()
        waiting = {reply.json()["id"] for reply in self.acknowledged}
        assert len(waiting) == len(self.acknowledged)

        def all_scored():
            for pk in sorted(waiting):
                [entry] = self.client.get(f"submissions/{pk}").json()["entries"]
                if entry["status"] == "scored":
                    assert entry["metrics"] == pytest.approx(SCORES)
                    waiting.remove(pk)
            return not waiting

        eventually(all_scored, RECOVERY_SECONDS, pause=1)
        stored, scores = json.loads(self.site.run("shell", "-v0", "-c", COUNT_SCORES).stdout)
        assert sorted(stored) == sorted(pk for pk, _ in scores)
        return dict(scores)


@contextmanager
def streaming(stack, folder, **settings):
    settings |= {
        "PYTHONPATH": str(Path(services.__file__).with_name("mischief")),
        "STALLED": str(folder / "stalled"),
        "SHROOM_UPLOADS_PER_MINUTE": "10000",
    }
    with site_or_skip(stack, folder, **settings) as site:
        load_example(site)
        arguments = ("--no-gpu-worker", "--port", str(free_port()))
        site.start_again = lambda: psutil.Process(site.serve(*arguments).pid)
        site.supervisor = site.start_again()
        stream = Stream(site)
        try:
            stream.go_on()
            yield site, stream
        finally:
            stream.end()


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def web_processes(site):
    return [each for each in site.supervisor.children() if each.name() == "shroom web"]


@pytest.mark.parametrize(
    ("stack", "settings"), [("sqlite", {}), ("postgresql", SHORT_LEASE)], ids=STACKS
)
def test_killing_a_worker_mid_job_then_the_web_server_then_everything(stack, settings, tmp_path):
    with streaming(stack, tmp_path, **settings) as (site, stream):
        kill(stream.stall())
        stream.go_on()
        kill(web_processes(site)[0])
        stream.go_on()
        kill(*web_processes(site))
        stream.go_on()
        stream.stall()
        kill(site.supervisor, *site.supervisor.children(recursive=True))
        site.start_again()
        stream.go_on()
        assert list(stream.settle().values()).count(2) >= 2


def test_redis_is_stopped_then_frozen_then_flushed(tmp_path):
    with streaming("postgresql", tmp_path) as (site, stream):
        site.redis.close()
        stream.go_on()
        site.redis.start()
        stream.stall()  # so that the worker has messages in hand
        site.redis.process.send_signal(signal.SIGSTOP)
        stream.go_on(20)
        site.redis.process.send_signal(signal.SIGCONT)
        with redis.Redis.from_url(site.redis.url) as broker:
            for _ in range(5):
                stream.go_on(2)
                broker.flushall()
        assert set(stream.settle().values()) == {1}
        assert stream.others == []
        assert (
            max(reply.elapsed for reply in stream.acknowledged).total_seconds() < PATIENCE_SECONDS
        )


def test_postgresql_is_restarted_in_the_middle_of_a_job(tmp_path):
    with streaming("postgresql", tmp_path, own_postgres=True, **SHORT_LEASE) as (site, stream):
        stream.stall()
        site.postgres.stop()
        eventually(lambda: len(stream.others) >= 3)
        eventually(lambda: site.api().get(site.url + "/healthz").status_code == 503)
        assert "Start PostgreSQL" in site.run("doctor").stdout
        site.postgres.start()
        stream.go_on()
        stream.settle()
        assert {reply.status_code for reply in stream.others} == {503}


@pytest.mark.parametrize("stack", STACKS)
def test_messages_come_twice_and_one_job_always_crashes(stack, tmp_path):
    with streaming(stack, tmp_path, SHROOM_JOB_SECONDS="6") as (site, stream):
        crashing = stream.send(CRASHES).json()["id"]
        stream.go_on()
        site.run("shell", "-c", SEND_AGAIN).check_returncode()

        def failure():
            return stream.client.get(f"submissions/{crashing}").json()["entries"][0]["error"]

        assert "3 attempts" in eventually(failure)
        attempts = stream.settle()
        assert attempts.pop(crashing) == 3
        assert set(attempts.values()) == {1}


def test_sigterm_lets_a_running_job_finish(tmp_path):
    with streaming("sqlite", tmp_path) as (site, stream):
        stream.stall()
        os.kill(site.supervisor.pid, signal.SIGTERM)
        assert site.supervisor.wait(60) == 0
        site.start_again()
        assert set(stream.settle().values()) == {1}
