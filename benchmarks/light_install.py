"""From an empty virtual environment, a site's address and a token, to a score on the board.

pip fetches the libraries from its usual index, with no cache of its own.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.report import Report
from benchmarks.synthetic import write_split
from shroom_scoring import Client
from tests.harness.quick import quick_site_on


def megabytes_in(folder: Path) -> float:
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sum(file.stat().st_size for file in files) / 1e6


def join(url: str, token: str, wheel: str, folder: Path, report: Report) -> None:
    """Do what the site's pages and the kit tell a participant to do, and time it."""
    scripts = folder / "environment/bin"
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env |= {"SHROOM_URL": url, "SHROOM_TOKEN": token}

    def seconds(program: str, *arguments: str, cwd: Path = folder) -> float:
        start = time.perf_counter()
        subprocess.run([scripts / program, *arguments], cwd=cwd, env=env, check=True)
        return time.perf_counter() - start

    subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    empty = megabytes_in(scripts.parent)
    report.figure("installing", seconds("pip", "install", "-q", "--no-cache-dir", wheel), "s")
    report.figure("installed", megabytes_in(scripts.parent) - empty, "MB")
    found = scripts.parent.glob("lib/*/site-packages/*.dist-info")
    report.figure("packages", sum(not each.name.startswith(("pip-", "setup")) for each in found))
    fetching = seconds("shroom", "download", "--kit", "--competition", "bench")
    zipfile.ZipFile(folder / "bench-kit.zip").extractall(folder)
    running = seconds("python", "starter.py", "--submit", cwd=folder / "bench-kit")
    report.figure("fetching the kit and running its script", fetching + running, "s")


def main() -> None:
    report = Report("Joining with the light wheel")
    with tempfile.TemporaryDirectory() as folder, quick_site_on("sqlite", Path(folder)) as site:
        site.open_benchmark("bench", write_split(site.folder / "test.model-aware.json", 1_500))
        token = site.json("user", "add", "ada", "--competition", "bench", "--team", "Owls")["token"]
        site.open()
        wheel = re.findall(r"pip install (\S+\.whl)", site.api().get(f"{site.url}/help/").text)[0]
        report.figure("the wheel", len(site.api().get(wheel).content) / 1e6, "MB")
        join(site.url, token, wheel, site.folder, report)
        rows = Client(site.url, token).leaderboard("bench", "test", "model-aware")["rows"]
        report.at_least("rows on the board", len(rows), 1)
    report.end()


if __name__ == "__main__":
    main()
