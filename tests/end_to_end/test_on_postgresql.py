"""Locks do nothing on SQLite, so the tests of what they guard run again on PostgreSQL."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.services import Missing, postgres_program

PLATFORM = Path(__file__).parents[1] / "platform"
GUARDED_BY_LOCKS = (
    "boards/test_choosing.py",
    "boards/test_counting.py",
    "jobs",
    "operations/test_planner.py",
    "submissions/test_quotas.py",
    "submissions/test_repeats.py",
    "test_races.py",
)


def test_quotas_jobs_and_standings_hold_on_postgresql():
    try:
        postgres_program("initdb")
    except Missing as missing:
        pytest.skip(str(missing))
    command = [sys.executable, "-m", "pytest", "--quiet", "-p", "no:cacheprovider"]
    env = os.environ | {"TEST_DATABASE": "postgresql"}
    assert subprocess.run([*command, *GUARDED_BY_LOCKS], cwd=PLATFORM, env=env).returncode == 0
