"""The package as users get it: in an environment of its own, with no extras and no checkout."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.harness.environments import new_environment
from tests.harness.services import eventually
from tests.harness.site import Site

CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, **options)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree as it is now."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    folder = tmp_path_factory.mktemp("source")
    git = [
        "git",
        f"--git-dir={folder}/.git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
    ]
    run("git", "init", "--quiet", folder)
    run(*git, f"--work-tree={CHECKOUT}", "add", "--all", cwd=CHECKOUT)
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message=Test", cwd=folder)
    run(*git, "checkout", "--quiet", ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """The wheel that is built from the source distribution, as a release's is."""
    folder = tmp_path_factory.mktemp("distributions")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source)
    return next(folder.glob("*.whl"))


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {member.filename: member.CRC for member in archive.infolist()}


def test_installing_from_git_gives_the_files_of_the_wheel(source, wheel, tmp_path):
    options = ["--no-deps", "--no-build-isolation", "--no-cache-dir", "--wheel-dir", tmp_path]
    run(sys.executable, "-m", "pip", "--quiet", "wheel", *options, f"git+{source.as_uri()}")
    assert files_in(tmp_path / wheel.name) == files_in(wheel)


def test_the_installed_demo_scores_an_upload(wheel, tmp_path):
    environment, _ = new_environment(tmp_path / "environment", wheel)
    site = Site(tmp_path, command=str(environment / "shroom"))
    try:
        site.serve("--demo")
        token, sample = re.search(r"token: (\S+)\n.*upload: +(.+)", site.log).groups()
        sent = site.json("submit", sample, "--competition", "demo", "--wait", SHROOM_TOKEN=token)
        assert [entry["metrics"]["accuracy"] for entry in sent["entries"]] == [0.84, 0.84]
        board = "competitions/demo/leaderboards/test/model-aware"

        def baselines():
            return {row["team"] for row in site.api().get(board).json()["rows"] if row["baseline"]}

        model_free = {"majority", "random", "chrf", "tng", "rt", "text-features", "self-check"}
        eventually(lambda: baselines() == model_free, 120, pause=0.5)
        assert "[baselines]" in site.run("worker", "--queue", "gpu").stderr
        light = f"/client/{wheel.name}"
        for url in (light, "/competitions/demo/", "/static/site/site.css", "/api/v1/docs"):
            assert site.api().get(site.url + url).status_code == 200
    finally:
        site.close()
