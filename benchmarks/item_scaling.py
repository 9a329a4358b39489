"""Upload to score on splits of 1,500, 15,000 and 150,000 items."""

import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median

import psutil

from benchmarks.memory import forget_peaks, peak_megabytes, processes_of
from benchmarks.report import Report
from benchmarks.synthetic import write_predictions, write_split
from benchmarks.upload_to_score import seconds_to_score
from tests.harness.site import STACKS, site_on

SIZES, ROUNDS = (1_500, 15_000, 150_000), 7


def measure(stack: str, items: int) -> tuple[float, float]:
    """Return the median seconds, and the peak megabytes of the largest web or scoring process."""
    with tempfile.TemporaryDirectory() as folder, site_on(stack, Path(folder)) as site:
        gold = write_split(site.folder / "test.model-aware.json", items)
        site.open_benchmark("bench", gold)
        supervisor = psutil.Process(site.serve("--no-gpu-worker").pid)
        client = site.participant("bench", "team")
        forget_peaks(processes_of(supervisor, "web", "scoring"))
        times = [
            seconds_to_score(client, write_predictions(site.folder / "run.json", items, seed))
            for seed in range(ROUNDS)
        ]
        return median(times), max(map(peak_megabytes, processes_of(supervisor, "web", "scoring")))


def main() -> None:
    report = Report("Ten times the items")
    for stack in STACKS:
        costs = {items: measure(stack, items) for items in SIZES}
        for items, (seconds, memory) in costs.items():
            report.figure(f"{stack}: {items:,} items", seconds, "s")
            report.figure(f"{stack}: {items:,} items, peak", memory, "MB")
        for small, large in pairwise(SIZES):
            for what, before, after in zip(
                ("time", "memory"), costs[small], costs[large], strict=True
            ):
                report.at_most(f"{stack}: {what} of {large:,} to {small:,}", after / before, 12)
    report.end()


if __name__ == "__main__":
    main()
