import os
import subprocess
import sys

import psutil
import pytest

from shroom_platform.common.capped.pool import Pool
from shroom_scoring import Refused
from tests.platform.common import capped_jobs as jobs


@pytest.fixture(scope="module")
def pool():
    pool = Pool()
    yield pool
    pool.stop()


def test_a_process_is_reused_and_is_sent_a_large_argument_once(pool):
    loads = []
    kept = {"split": lambda: loads.append(1) or "inputs"}
    first, second = pool.call(jobs.report, kept=kept), pool.call(jobs.report, kept=kept)
    assert first == second == (first[0], ["inputs"], False)
    assert (first[0] != os.getpid(), loads) == (True, [1])


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_memory_is_capped(pool):
    with pytest.raises(Refused, match="more memory than the site allows"):
        pool.call(jobs.allocate, 40)
    assert pool.call(jobs.allocate, 10) == 10 * 2**20


def test_time_is_capped_and_the_next_call_gets_a_new_process(pool):
    with pytest.raises(Refused, match="more time than the site allows"):
        pool.call(jobs.spin)
    assert pool.call(jobs.report, kept={"split": lambda: "again"})[1] == ["again"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_the_json_reader_is_capped_like_any_other_code(pool):
    with pytest.raises(Refused, match="more memory than the site allows"):
        pool.call(jobs.parse, b"[" + b'{"a":[]},' * 1_000_000 + b"0]")
    assert pool.call(jobs.parse, b"[1, 2]") == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_the_memory_that_failed_calls_leave_behind_cannot_add_up(pool):
    first = pool.call(jobs.report)[0]
    for _ in range(4):
        with pytest.raises(Refused):
            pool.call(jobs.hoard_and_fail, bytes(12 * 2**20))
    assert pool.call(jobs.report)[0] != first


def test_a_call_that_hangs_is_ended(pool):
    with pytest.raises(Refused, match="than the site allows"):
        pool.call(jobs.hang)


def test_a_killed_process_costs_no_call(pool):
    killed = pool.call(jobs.report)[0]
    psutil.Process(killed).kill()
    assert pool.call(jobs.report)[0] != killed


def test_a_bug_is_raised_with_its_traceback(pool):
    with pytest.raises(RuntimeError, match=r"(?s)in fail.*ZeroDivisionError"):
        pool.call(jobs.fail)


def test_a_fork_has_its_own_process_and_none_outlives_its_parent():
    code = (
        "import os; from shroom_platform.common.capped.pool import CAPPED\n"
        "from tests.platform.common.capped_jobs import report\n"
        "first = CAPPED.call(report)[0]\n"
        "if os.fork() == 0: print(first, CAPPED.call(report)[0], flush=True)\n"
        "os._exit(0)"
    )
    # The capped processes share the pipe for errors, so this returns only when they have ended.
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    assert len(set(ended.stdout.split())) == 2
