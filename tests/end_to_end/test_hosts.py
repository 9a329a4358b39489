"""Workers on other kinds of hosts, and interrupted at awkward moments."""

import subprocess
from pathlib import Path

import psutil
import pytest

from tests.end_to_end.conftest import load_example
from tests.end_to_end.test_stacks import write_run
from tests.examples import SCORES
from tests.harness import services
from tests.harness.services import Missing, Redis, free_port, program
from tests.harness.site import scored, upload

SPAWNING = str(Path(services.__file__).with_name("spawning"))
ASK_FOR_THE_MACHINE = """

from billiard import get_context
from shroom_worker.detectors.context import Machine
from shroom_worker.transport import process

def start_a_child(arguments):
    ask = "__import__('shroom_worker.transport.tasks').transport.tasks.machine"
    from celery.concurrency.prefork import process_initializer
    with get_context("spawn").Pool(1, process_initializer, (process.app, "gpu@host")) as pool:
        print(pool.apply(eval, [ask]))

process.require_torch = lambda: None
process.probe_device = lambda machine: None
process.app.worker_main = start_a_child
process.run_gpu_worker(Machine("cuda:3", "bf16"))
"""
INTERRUPT_A_BEGIN = """
from celery.exceptions import SoftTimeLimitExceeded
from django.db import connection
from shroom_platform.boards import tasks
from shroom_platform.jobs import lifecycle

def interrupt(execute, sql, *rest):
    execute(sql, *rest)
    if sql.startswith("BEGIN"):
        raise SoftTimeLimitExceeded

pk = Score.objects.get().pk
with connection.execute_wrapper(interrupt):
    tasks.score(pk)
print(Score.objects.get().error)
tasks.score(pk)
"""


def test_a_spawned_child_sets_itself_up_and_scores(site):
    load_example(site)
    site.open(queues=[])
    worker = site.start("worker", "--queue", "scoring", "--processes", "1", PYTHONPATH=SPAWNING)
    client = site.participant("task", "owls")
    [entry] = scored(client, upload(client, "task", write_run(site)))["entries"]
    assert entry["metrics"] == pytest.approx(SCORES)
    commands = [" ".join(child.cmdline()) for child in psutil.Process(worker.pid).children()]
    assert any("spawn_main" in command for command in commands)


def test_a_spawned_child_of_a_gpu_worker_keeps_its_device(site):
    python = Path(site.command).with_name("python")
    printed = subprocess.check_output([python, "-c", ASK_FOR_THE_MACHINE], env=site.env, text=True)
    assert "device='cuda:3', precision='bf16'" in printed


def test_a_time_limit_during_begin_spoils_no_later_task(site):
    load_example(site)
    site.open(queues=[])
    client = site.participant("task", "owls")
    accepted = upload(client, "task", write_run(site))
    done = site.run("shell", "-v0", "-c", INTERRUPT_A_BEGIN)
    assert "30 seconds" in done.stdout, done.stderr
    assert client.get(f"submissions/{accepted.json()['id']}").json()["status"] == "scored"


@pytest.fixture
def tls_redis(tmp_path):
    """The port and certificate of a Redis whose self-signed certificate names only localhost."""
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    try:
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
        names = ["-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
        subprocess.run([program("openssl"), *request.split(), *names], check=True)
        files = ["--tls-key-file", str(key), "--tls-cert-file", str(certificate)]
        server = Redis("--tls-port", str(port), "--tls-auth-clients", "no", *files)
    except Missing as missing:
        pytest.skip(str(missing))
    yield port, certificate
    server.close()


def test_a_redis_over_tls_must_prove_who_it_is(site, tls_redis):
    port, certificate = tls_redis

    def broker(url):
        [line] = [x for x in site.run("doctor", REDIS_URL=url).stdout.splitlines() if "broker" in x]
        return line

    trusting = f"{port}/0?ssl_ca_certs={certificate}"
    assert "self-signed certificate" in broker(f"rediss://localhost:{port}/0")
    assert "mismatch" in broker(f"rediss://127.0.0.1:{trusting}")
    assert broker(f"rediss://localhost:{trusting}").startswith("ok")
    assert broker(f"rediss://localhost:{port}/0?ssl_cert_reqs=none").startswith("ok")
