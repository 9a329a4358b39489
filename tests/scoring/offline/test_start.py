"""`shroom score` starts quickly because of what it leaves out."""

import json
import subprocess
import sys

from tests.examples import SCORES, datapoints, encoded, predictions

SLOW = {"chardet", "django", "httpx", "numpy.ma", "pandas", "pydantic", "regex", "rich", "scipy"}


def test_scoring_json_imports_no_slow_library(tmp_path):
    run, gold = tmp_path / "run.json", tmp_path / "test.model-aware.json"
    run.write_bytes(encoded(predictions()))
    gold.write_bytes(encoded(datapoints()))
    command = [sys.executable, "-X", "importtime", "-m", "shroom_platform", "score", run]
    done = subprocess.run([*command, "--gold", gold, "--json"], capture_output=True, text=True)
    assert json.loads(done.stdout)["metrics"]["accuracy"] == SCORES["accuracy"]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert imported & SLOW == set()
