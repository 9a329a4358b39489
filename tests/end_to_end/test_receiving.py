"""Slow, stalled and oversized requests against the real server, directly and through Caddy."""

import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest

from tests.end_to_end.conftest import load_example, site_or_skip
from tests.examples import encoded, variant
from tests.harness.proxy import caddy_before
from tests.harness.services import Missing, eventually
from tests.harness.stalling import answer, connect, upload_bytes

IDLE_SECONDS = 5
OBSTACLES = """
from django.utils import timezone
from shroom_platform.organizing.results import publishing_obstacles
phase = Phase.objects.get()
phase.closes_at = timezone.now()
print(publishing_obstacles(phase))
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    settings = {
        "SHROOM_IDLE_SECONDS": str(IDLE_SECONDS),
        "SHROOM_MAX_UPLOAD_MB": "2",
        "SHROOM_UPLOADS_PER_MINUTE": "1000",
    }
    with site_or_skip("sqlite", tmp_path_factory.mktemp("receiving"), **settings) as site:
        load_example(site)
        site.open(queues=[])
        site.client = site.participant("task", "owls")
        yield site
        assert "Traceback" not in site.log


@pytest.fixture(scope="module", params=["direct", "caddy"])
def url(request, served):
    if request.param == "direct":
        yield served.url
        return
    try:
        with caddy_before(served) as address:
            yield address
    except Missing as missing:
        pytest.skip(str(missing))


def database(site):
    return closing(sqlite3.connect(site.folder / "data/shroom.sqlite3", isolation_level=None))


def waiting(site):
    return len(list((site.folder / "data/arrivals").glob("*")))


def test_uploads_are_judged_by_their_last_byte_while_clients_stall_and_the_lock_is_held(
    served, url
):
    first = 100 if url == served.url else 200
    requests = [upload_bytes(served.client, "task", encoded(variant(first + n))) for n in range(22)]
    stalled, late = requests[-2:]
    with ExitStack() as cleanup, database(served) as writer:
        writer.execute("UPDATE competitions_phase SET closes_at = NULL")
        writer.execute("BEGIN IMMEDIATE")
        in_time = [connect(url, request) for request in requests[:20]]
        eventually(lambda: waiting(served) == 20)
        assert "still being checked: 20" in served.run("shell", "-c", OBSTACLES).stdout
        for _ in range(30):
            cleanup.enter_context(connect(url, stalled[:-10]))
        assert httpx.get(f"{url}/competitions/task/", timeout=60).status_code == 200

        straddling = connect(url, late[:-1])
        deadline = datetime.now(UTC)
        writer.execute("UPDATE competitions_phase SET closes_at = ?", [f"{deadline:%F %T.%f}"])
        straddling.sendall(late[-1:])
        writer.execute("COMMIT")
        answers = list(map(answer, in_time))
        assert [status for status, _ in answers] == [201] * 20
        times = [datetime.fromisoformat(json.loads(body)["received_at"]) for _, body in answers]
        assert max(times) < deadline
        assert answer(straddling)[0] == 403
        writer.execute("UPDATE competitions_phase SET closes_at = NULL")
    assert waiting(served) == 0


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux says when data arrived.")
def test_the_time_of_receipt_holds_while_the_server_is_too_busy_to_read(served):
    request = upload_bytes(served.client, "task", encoded(variant(8)))
    [supervisor] = served._processes
    with ExitStack() as frozen:
        for process in psutil.Process(supervisor.pid).children():
            process.suspend()
            frozen.callback(process.resume)
        connection = connect(served.url, request[:-1])
        time.sleep(0.1)
        before = datetime.now(UTC) - timedelta(milliseconds=1)  # the API gives whole milliseconds
        connection.sendall(request[-1:])
        time.sleep(0.5)
        resumed = datetime.now(UTC)
    _, body = answer(connection)
    assert before <= datetime.fromisoformat(json.loads(body)["received_at"]) < resumed


def test_every_oversized_upload_is_told_so(served, url):
    def send(_):
        files = {"file": ("run.json", bytes(8_000_000))}
        address = f"{url}/api/v1/competitions/task/submissions"
        return served.client.post(address, files=files).json()["problems"][0]["code"]

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, range(40))) == {"too-large"}


def test_a_client_that_asks_first_is_refused_before_it_sends_too_much(served):
    head = "POST /api/v1/competitions/task/submissions HTTP/1.1\r\nHost: localhost\r\n"
    asking = f"{head}Expect: 100-continue\r\nContent-Length: 9999999999\r\n\r\n"
    with connect(served.url, asking.encode()) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_stalled_request_is_dropped_and_a_slow_one_is_not(served):
    request = upload_bytes(served.client, "task", encoded(variant(7)))
    in_head, in_body = connect(served.url, request[:20]), connect(served.url, request[:-10])
    slow = connect(served.url, request[:-12])
    for byte in request[-12:]:
        time.sleep(IDLE_SECONDS / 10)
        slow.sendall(bytes([byte]))
    assert answer(slow)[0] == 201
    status, body = answer(in_body)
    assert (status, json.loads(body)["problems"][0]["code"]) == (408, "timeout")
    with in_head:
        assert in_head.recv(1) == b""


def test_a_download_and_a_static_file_come_whole(served, url):
    address = f"{url}/api/v1/competitions/task/data/test/model-aware"
    assert len(served.client.get(address).json()) == 6
    assert "{" in httpx.get(f"{url}/static/site/site.css").raise_for_status().text
    assert httpx.head(f"{url}/").content == b""
