"""A participant's notebook and commands, against a real server."""

import json
import re
import zipfile
from pathlib import Path

import nbclient
import nbformat
import pytest

from shroom_fixtures import DEMOS
from shroom_scoring import Client, Refused
from tests.end_to_end.conftest import load_example, site_or_skip
from tests.examples import codes, datapoints, encoded, variant

KINDS = {"shroom-2024": "demo", "spans": "demo-spans"}
RULES = """
slug = "task"
questions = [{ slug = "data", text = "Which data?" }]
phases = [{ slug = "test", opens = "2020-01-01 UTC", counts = "chosen", daily_quota = 3 }]
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with site_or_skip("sqlite", tmp_path_factory.mktemp("participants")) as site:
        demos = {demo.slug: demo for demo in DEMOS}
        for slug, demo in KINDS.items():
            folder = site.folder / slug
            folder.mkdir()
            for name, content in demos[demo].splits().items():
                (folder / name).write_bytes(content)
            site.open_benchmark(slug, *folder.iterdir())
        load_example(site)
        (site.folder / "rules.toml").write_text(RULES)
        site.json("apply", "rules.toml", "--yes")
        site.open()
        yield site


def token_of(site, name, slug):
    return site.json("user", "add", name, "--competition", slug, "--team", name)["token"]


def systems_on(client, slug, track):
    return {row["team"]: row["system"] for row in client.leaderboard(slug, "test", track)["rows"]}


@pytest.mark.parametrize("slug", KINDS)
def test_the_kits_notebook_ends_with_a_score_on_the_board(site, slug, tmp_path, monkeypatch):
    token = token_of(site, f"kit-{slug}", slug)
    arguments = ("download", "--kit", "--competition", slug, "--output", tmp_path)
    [path] = site.json(*arguments, SHROOM_TOKEN=token)["files"]
    zipfile.ZipFile(path).extractall(tmp_path)
    folder = tmp_path / f"{slug}-kit"
    monkeypatch.setenv("SHROOM_TOKEN", token)
    notebook = nbformat.read(folder / "starter.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=folder, startup_timeout=600)
    client = Client(site.url, token)
    for board in client.boards(slug, "test"):
        assert systems_on(client, slug, board["track"])[f"kit-{slug}"] == "Starter kit"
    assert "counts: True" in notebook.cells[-1].outputs[0].text


def test_a_team_manages_its_uploads_from_the_terminal(site):
    token = token_of(site, "Owls", "task")

    def shroom(*arguments):
        done = site.run(*arguments, SHROOM_TOKEN=token)
        return done.stdout + done.stderr

    client = Client(site.url, token)
    first = client.submit("task", variant(1))["id"]
    assert "yes, as your choice" in shroom("submissions", "choose", first)
    (site.folder / "trial.json").write_bytes(encoded(variant(2)))
    said = shroom("submit", "trial.json", "--competition", "task", "--wait")
    for part in (
        "Counts on the board: no",
        "Uploads left: 1 until",
        'question "data": Which data?',
    ):
        assert part in said
    second = client.submissions("task")[0]["id"]
    assert "Unanswered" not in shroom(
        "submissions", "edit", second, "--answers", '{"data": "None"}'
    )
    assert "board: no" in shroom("submissions", "unchoose", first)
    assert "no (withdrawn)" in shroom("submissions", "withdraw", second)
    listed = shroom("submissions", "list", "--competition", "task").splitlines()
    assert [line.split()[-1] for line in listed[1:]] == ["(withdrawn)", "yes"]
    assert "1 until" in shroom("quota", "--competition", "task")
    assert "shroom-2024" in shroom("competitions")
    path = shroom("submissions", "download", second, "--output", "earlier").strip()
    assert (site.folder / path).read_bytes() == encoded(variant(2))
    with pytest.raises(Refused) as refused:
        client.submit("task", variant(3)[1:])
    assert (codes(refused.value.problems), refused.value.problems[0].count) == (["missing-id"], 1)


def test_an_update_replaces_an_outdated_download_but_never_an_edited_file(site, tmp_path):
    def release(votes):
        (tmp_path / "val.model-aware.json").write_bytes(encoded(datapoints(votes_for=votes)))
        site.json("import", tmp_path / "val.model-aware.json", "--competition", "updated")
        site.launch("updated")

    release([0] * 6)
    token = token_of(site, "fetcher", "updated")
    arguments = ("download", "--competition", "updated", "--output", tmp_path / "data")
    path = Path(*site.json(*arguments, SHROOM_TOKEN=token)["files"])
    release([5] * 6)
    assert "Use --update" in site.run(*arguments, SHROOM_TOKEN=token).stderr
    site.json(*arguments, "--update", SHROOM_TOKEN=token)
    assert json.loads(path.read_text())[0]["label"] == "Hallucination"
    path.write_text("My predictions")
    assert site.run(*arguments, "--update", SHROOM_TOKEN=token).returncode == 1
    assert path.read_text() == "My predictions"
    assert re.fullmatch(r"shroom \d\S+\n", site.run("--version").stdout)
