"""A whole campaign by commands, from a machine that has only the site's address and a token."""

import json
import tomllib
import zipfile

import pytest

from shroom_scoring import Client
from tests.end_to_end.conftest import site_or_skip
from tests.examples import datapoints, variant

RULES = """
slug = "task"
registration = "approved"
organizers = ["chair"]
files = [{ name = "guide.txt", path = "docs/guide.txt" }]
phases = [{ slug = "test", opens = "2020-01-01 UTC", results = "blind" }]
"""
TASK = ("--competition", "task")


@pytest.fixture
def site(tmp_path):
    with site_or_skip("sqlite", tmp_path) as site:
        site.open(queues=("scoring", "cpu"))
        yield site


def register(site, name, team):
    """Apply to take part, as people do on the Team page, and return the account's token."""
    account = site.json("user", "add", name)
    with site.api() as browser:
        for path, fields in {
            "accounts/login/": {"login": name, "password": account["password"]},
            "competitions/task/team/": {"name": team},
        }.items():
            browser.get(f"{site.url}/{path}")
            fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
            assert browser.post(f"{site.url}/{path}", data=fields).status_code == 302
    return account["token"]


def test_a_campaign_runs_from_import_to_published_results(site, tmp_path):
    laptop = {"SHROOM_DATA_DIR": str(tmp_path / "no-site-here")}
    admin = laptop | {"SHROOM_TOKEN": site.json("user", "add", "admin", "--admin")["token"]}
    chair = laptop | {"SHROOM_TOKEN": site.json("user", "add", "chair")["token"]}
    url = ("--url", site.url)
    (tmp_path / "test.model-aware.json").write_text(json.dumps(datapoints()))
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/guide.txt").write_text("Be kind.")
    (tmp_path / "open.toml").write_text(RULES)

    importing = ("import", "test.model-aware.json", *TASK, "--open", "--task", "shroom-2024")
    assert site.refusals(*importing, *url, **chair) == ["not-found"]
    planned = site.json(*importing, *url, "--dry-run", **admin)
    assert planned == site.json(*importing, "--dry-run")
    assert site.json(*importing, *url, "--yes", **admin)["changes"] == planned["changes"] != []
    site.json("apply", "open.toml", *url, "--yes", **admin)

    token = register(site, "ada", "Owls")
    register(site, "bob", "Larks")
    assert len(site.json("approve", *TASK, "--all", "--dry-run", *url, **chair)["changes"]) == 2
    assert site.refusals("approve", *TASK, "Owl", *url, **chair) == ["not-found"]
    assert len(site.json("approve", *TASK, "owls", *url, **chair)["changes"]) == 1
    assert len(site.json("approve", *TASK, "--all")["changes"]) == 1
    ada = Client(site.url, token)
    assert ada.download_attachments("task", tmp_path / "got")[0].read_text() == "Be kind."
    ada.submit("task", variant(1))

    publishing = ("publish", *TASK, "--phase", "test")
    assert site.refusals(*publishing, *url, "--yes", **chair) == ["not-ready"]
    (tmp_path / "closed.toml").write_text('slug = "task"\nphases = []')
    site.json("apply", "closed.toml", *url, "--yes", **chair)
    exported = site.run("export", *TASK, *url, **chair).stdout
    assert exported == site.run("export", *TASK).stdout
    assert tomllib.loads(exported)["organizers"] == ["chair"]
    for command in (
        (*importing, "--yes"),
        ("apply", "open.toml", "--yes"),
        ("approve", *TASK, "--all"),
        (*publishing, "--yes"),
        ("report", *TASK),
    ):
        assert site.refusals(*command, *url, **laptop, SHROOM_TOKEN=token) == ["not-found"]
    assert site.run("export", *TASK, *url, **laptop, SHROOM_TOKEN=token).returncode == 1

    asked = site.run(*publishing, *url, **chair)
    assert (asked.returncode, "--yes" in asked.stderr) == (1, True)
    assert asked.stderr == site.run(*publishing).stderr
    assert ada.leaderboard("task", "test", "model-aware")["hidden"]
    site.json(*publishing, *url, "--yes", **chair)
    board = ada.leaderboard("task", "test", "model-aware")
    assert board["published_at"]
    assert [(row["team"], row["rank"]) for row in board["rows"]] == [("Owls", 1)]
    site.json(*publishing, "--release-gold", "--follow", "--yes")
    assert "labels" in ada.load("task", "test")[0]

    written = site.json("report", *TASK, *url, **chair)["output"]
    assert "report.tex" in " ".join(zipfile.ZipFile(tmp_path / written).namelist())
    assert not (tmp_path / "no-site-here/shroom.sqlite3").exists()
