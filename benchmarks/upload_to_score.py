"""From the start of an upload until the API shows its score, beside a plain script's cold run.

Then the site's idle memory, and the same time while `nli` runs on the same cores.
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import httpx
import psutil

from benchmarks.memory import megabytes, processes_of
from benchmarks.report import Report, timed
from benchmarks.shell import call_in_site
from benchmarks.synthetic import write_predictions, write_split
from tests.harness.services import eventually
from tests.harness.site import STACKS, Site, scored, site_on, upload

ITEMS, ROUNDS, BUSY_ROUNDS = 1_500, 20, 40
PLAIN = Path(__file__).with_name("plain_scorer.py")


def seconds_to_score(client: httpx.Client, run: Path, slug: str = "bench") -> float:
    return timed(lambda: scored(client, upload(client, slug, run), pause=0.01))[1]


def _gpu_is_busy(site: Site) -> bool:
    return bool(json.loads(call_in_site(site, "print_whether_gpu_is_busy")))


def seconds_on_a_public_part(site: Site, gold: Path) -> list[float]:
    """Time uploads to the phase that `import --open` makes, which scores the other parts later."""
    site.json("import", gold, "--competition", "divided", "--open")
    site.lift_limits("divided")
    client, run = site.participant("divided", "halves"), site.folder / "run.json"
    return [
        seconds_to_score(client, write_predictions(run, ITEMS, seed), "divided")
        for seed in range(ROUNDS)
    ]


def measure(site: Site, stack: str, report: Report) -> None:
    gold = write_split(site.folder / "test.model-aware.json", ITEMS)
    site.open_benchmark("bench", gold)
    supervisor = psutil.Process(site.serve().pid)
    client = site.participant("bench", "team")
    ours, plain = [], []
    for seed in range(ROUNDS):
        run = write_predictions(site.folder / "run.json", ITEMS, seed)
        start = time.perf_counter()
        expected = json.loads(subprocess.check_output([sys.executable, PLAIN, run, gold]))
        middle = time.perf_counter()
        [entry] = scored(client, upload(client, "bench", run), pause=0.01)["entries"]
        ours.append(time.perf_counter() - middle)
        plain.append(middle - start)
        assert all(math.isclose(entry["metrics"][k], v, abs_tol=1e-9) for k, v in expected.items())
    report.figure(f"{stack}: plain script, median", median(plain), "s")
    report.figure(f"{stack}: upload to score, median", median(ours), "s")
    report.figure(f"{stack}: upload to score, slowest, cold caches included", max(ours), "s")
    report.at_most(f"{stack}: ratio of medians", median(ours) / median(plain), 0.3)
    divided = median(seconds_on_a_public_part(site, gold))
    report.at_most(f"{stack}: the same on a public part", divided / median(plain), 0.3)

    serving = processes_of(supervisor, "web", "scoring")
    report.at_most(
        f"{stack}: web and scoring, idle, resident", megabytes(serving, "rss"), 700, "MB"
    )
    report.figure(
        f"{stack}: the same, with shared pages counted once", megabytes(serving, "pss"), "MB"
    )
    whole = [supervisor, *supervisor.children(recursive=True)]
    report.figure(f"{stack}: all of `shroom serve`, likewise", megabytes(whole, "pss"), "MB")

    call_in_site(site, "start_baselines", "nli", "nli-reverse", "chrf", "tng")
    eventually(lambda: _gpu_is_busy(site), 900, pause=5)
    busy = []
    for seed in range(ROUNDS, ROUNDS + BUSY_ROUNDS):
        run = write_predictions(site.folder / "run.json", ITEMS, seed)
        busy.append(seconds_to_score(client, run))
    assert _gpu_is_busy(site), "The run ended too soon."
    report.at_most(f"{stack}: p95 during a baseline run", quantiles(busy, n=20)[-1], 2, "s")


def main() -> None:
    report = Report(f"Upload to score, {ITEMS:,} items, {ROUNDS} rounds")
    for stack in STACKS:
        with tempfile.TemporaryDirectory() as folder, site_on(stack, Path(folder)) as site:
            measure(site, stack, report)
    report.end()


if __name__ == "__main__":
    main()
