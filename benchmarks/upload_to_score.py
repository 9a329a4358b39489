"""From the start of an upload until the API shows its score, beside a plain script's cold run."""

import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.report import Report
from benchmarks.synthetic import write_predictions, write_split
from tests.harness.site import STACKS, Site, scored, site_on, upload

ITEMS, ROUNDS = 1_500, 20
PLAIN = Path(__file__).with_name("plain_scorer.py")


def measure(site: Site, stack: str, report: Report) -> None:
    gold = write_split(site.folder / "test.model-aware.json", ITEMS)
    site.json("import", gold, "--competition", "bench", "--open")
    site.serve()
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


def main() -> None:
    report = Report(f"Upload to score, {ITEMS:,} items, {ROUNDS} rounds")
    for stack in STACKS:
        with tempfile.TemporaryDirectory() as folder, site_on(stack, Path(folder)) as site:
            measure(site, stack, report)
    report.end()


if __name__ == "__main__":
    main()
