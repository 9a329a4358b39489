"""The wheel that a site serves, with only its own libraries and without Unix's modules."""

import json
import subprocess
import sys
import zipfile
from importlib.metadata import Distribution
from types import SimpleNamespace

import pytest

from shroom_fixtures import DEMOS
from shroom_scoring import Client
from shroom_scoring.files.parquet import write_parquet
from tests.end_to_end.conftest import site_or_skip
from tests.harness.environments import UNIX_ONLY, new_environment
from tests.platform.elements import texts


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """A site with the demos, and an environment that got the wheel by the line on its Help page."""
    folder = tmp_path_factory.mktemp("light")
    with site_or_skip("sqlite", folder) as site:
        for demo in DEMOS:
            (folder / demo.slug).mkdir()
            for name, content in demo.splits().items():
                (folder / demo.slug / name).write_bytes(content)
            files = (folder / demo.slug).iterdir()
            site.json("import", *files, "--competition", demo.slug, "--open", "--yes")
        site.open()
        line = texts(site.api().get(f"{site.url}/help/"), ".install code")[0]
        scripts, packages = new_environment(folder / "environment", line.split()[-1])
        (packages / "sitecustomize.py").write_text(
            "import portalocker, subprocess, sys\n"  # on Windows, these two import other modules
            f"sys.modules.update(dict.fromkeys({UNIX_ONLY!r}))"
        )

        def run(program, *arguments, cwd=folder, **env):
            command = [scripts / program, *map(str, arguments)]
            env = {"XDG_CONFIG_HOME": str(folder), "SHROOM_URL": site.url} | env
            return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)

        yield SimpleNamespace(site=site, run=run, packages=packages)


def test_it_brings_none_of_the_servers_libraries(light):
    installed = {each.name.lower() for each in Distribution.discover(path=[str(light.packages)])}
    heavy = {"django", "celery", "psycopg", "scipy", "scikit-learn", "pandas", "pyarrow"}
    assert {"shroom-platform", "numpy"} <= installed
    assert not installed & heavy
    assert not (light.packages / "shroom_platform").exists()


@pytest.mark.parametrize("slug", [demo.slug for demo in DEMOS])
def test_the_kits_script_ends_with_a_score_on_the_board(light, slug, tmp_path):
    token = light.site.json("user", "add", slug, "--competition", slug, "--team", "Owls")["token"]
    client = Client(light.site.url, token)
    zipfile.ZipFile(client.download_kit(slug, tmp_path)).extractall(tmp_path)
    kit = tmp_path / f"{slug}-kit"
    [wheel] = kit.glob("*.whl")
    assert wheel.read_bytes() == light.site.api().get(f"{client.url}/client/{wheel.name}").content
    done = light.run("python", "starter.py", "--submit", cwd=kit, SHROOM_TOKEN=token)
    assert (done.returncode, done.stderr) == (0, "")
    board = client.boards(slug, "test")[0]
    rows = client.leaderboard(slug, "test", board["track"])["rows"]
    assert [row["system"] for row in rows if row["team"] == "Owls"] == ["Starter kit"]


def test_its_commands_work_or_name_the_library_that_they_lack(light):
    def shroom(*arguments):
        return json.loads(light.run("shroom", *arguments, "--json").stdout)

    val = "demo/val.model-aware.json"
    assert shroom("baseline", "run", "chrf", val, "--fit", val, "--output", "chrf.json")["items"]
    assert shroom("compare", "chrf.json", "chrf.json", "--gold", val)["pairs"]
    assert shroom("stats", val)["agreement"]["pairwise"]
    (light.site.folder / "run.parquet").write_bytes(write_parquet([{"id": 1}]))
    fitted = ("baseline", "run", "text-features", val, "--fit", val, "--output", "fitted.json")
    for library, arguments in {
        "pyarrow": ("score", "run.parquet", "--gold", val),
        "scikit-learn": fitted,
    }.items():
        [problem] = shroom(*arguments)["problems"]
        assert problem["code"] == "no-extra"
        assert f"pip install {library}" in problem["message"]
    mistyped = light.run("shroom", "scroe")
    assert (mistyped.returncode, "'score'" in mistyped.stderr) == (2, True)


@pytest.mark.parametrize(("command", "status"), [("scroe", 2), ("migrate", 1), ("serve", 1)])
def test_the_whole_product_has_no_traceback_where_unix_modules_are_missing(
    command, status, tmp_path
):
    code = f"import subprocess, sys; sys.modules.update(dict.fromkeys({UNIX_ONLY!r}))\n"
    code += "from shroom_platform.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, command], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
