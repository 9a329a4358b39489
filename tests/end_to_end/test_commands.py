import json
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.end_to_end.conftest import load_example
from tests.examples import SCORES, P, codes, datapoints, predictions, without


def test_a_participant_works_from_the_terminal(site):
    load_example(site)
    token = site.json("user", "add", "ada", "--competition", "task", "--team", "[b]Owls")["token"]
    site.open()
    url = site.env.pop("SHROOM_URL")
    assert "shroom login" in site.run("leaderboard", "--competition", "task").stderr
    assert site.run("login", "--url", url, "--token", "wrong").returncode == 1
    assert site.json("login", "--url", url, "--token", token)["name"] == "ada"
    assert stat.S_IMODE((site.folder / "shroom/credentials.json").stat().st_mode) == 0o600

    assert site.refusals("download", "--competition", "task") == ["exists"]
    [data] = site.json("download", "--competition", "task", "--output", "splits")["files"]
    assert json.loads((site.folder / data).read_text()) == without(datapoints(), "labels")
    run = site.folder / "run.json"
    run.write_text(json.dumps([{"id": row["id"], "mine": row[P]} for row in predictions()]))
    assert codes(
        site.json("validate", run, "--data", data, "--probability-field", "mine")["warnings"]
    ) == ["derived-label"]

    for arguments, code in (([], "which-fields"), (["--phase", "nope"], "unknown-phase")):
        refused = site.run("submit", run, "--competition", "task", "--json", *arguments)
        assert (refused.returncode, codes(json.loads(refused.stdout)["problems"])) == (1, [code])
    assert site.run("submit", run, "--competition", "nope").returncode == 1
    elsewhere = url.replace(
        "127.0.0.1", "localhost"
    )  # gets no token: it was saved for another name
    assert (
        "token is missing"
        in site.run("submit", run, "--competition", "task", SHROOM_URL=elsewhere).stderr
    )

    sent = site.json(
        "submit", run, "--competition", "task", "--probability-field", "mine", "--wait"
    )
    assert sent["entries"][0]["metrics"] == pytest.approx(SCORES)
    assert site.json("leaderboard", "--competition", "task")["rows"][0]["team"] == "[b]Owls"
    assert "[b]Owls  0.8333" in site.run("leaderboard", "--competition", "task").stdout


def test_scoring_offline_needs_no_state_and_no_utf8_terminal(new_site):
    site = new_site
    (site.folder / "gold.json").write_text(json.dumps(datapoints()))
    (site.folder / "run.json").write_text(json.dumps(predictions()))
    done = site.run("score", "run.json", "--gold", "gold.json", PYTHONIOENCODING="ascii")
    interval = "  95% interval [0.5000, 1.0000]\n"
    assert done.stdout == f"accuracy   0.8333{interval}spearman   0.8857{interval}"
    missing = site.run("score", "é.json", "--gold", "gold.json", PYTHONIOENCODING="ascii")
    assert (missing.returncode, missing.stderr) == (
        1,
        "Error: \\xe9.json: No such file or directory.\n",
    )
    assert not (site.folder / "data").exists()


def test_exit_statuses_and_djangos_own_commands(new_site):
    site = new_site
    assert site.run("score").returncode == site.run("frobnicate").returncode == 2
    assert site.run("user", "add", "ada", "--team", "x").returncode == 2
    assert (
        "no competition"
        in site.run("user", "add", "ada", "--competition", "x", "--team", "y").stderr
    )
    assert site.run("shell", "-v0", "-c", "print(User.objects.count())").stdout == "0\n"
    manage = [sys.executable, Path(__file__).parents[2] / "manage.py", "check"]
    assert b"no issues" in subprocess.check_output(manage, env=site.env)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in site.run("serve", "--port", taken.getsockname()[1]).stderr


def test_neither_the_web_nor_a_scoring_worker_imports_torch(site):
    script = (
        "import sys, shroom_platform.web.urls, shroom_platform.cli, shroom_platform.demo;"
        "from django.utils.module_loading import autodiscover_modules as find; find('tasks');"
        "from shroom_worker.detectors.registry import all_detectors; all_detectors();"
        "print('torch' in sys.modules)"
    )
    assert site.run("shell", "-v0", "-c", script).stdout == "False\n"
