"""The package as users get it: in an environment of its own, with no extras and no checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_demo_scores_an_upload(origin, source, environment, tmp_path):
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, source)
        [package] = tmp_path.glob("*.whl")
    else:
        package = f"git+{source.as_uri()}"
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", environment / "python"]
    run(*pip, "uninstall", "--yes", "shroom-platform")
    # Compiling every module of every library takes longer than all the rest of this test.
    run(*pip, "install", "--no-compile", "-c", CHECKOUT / "requirements.txt", package)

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
        for url in ("/competitions/demo/", "/static/site/site.css", "/api/v1/docs"):
            assert site.api().get(site.url + url).status_code == 200
    finally:
        site.close()
