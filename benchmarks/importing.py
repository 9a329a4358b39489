"""`shroom import` of 300,000 labelled rows, beside 30,000. In a terminal it shows its progress."""

import tempfile
from pathlib import Path

from benchmarks.report import Report, measured
from benchmarks.synthetic import write_split
from tests.harness.site import STACKS, site_on


def measure(stack: str, items: int) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of the whole command, on a migrated database."""
    with tempfile.TemporaryDirectory() as folder, site_on(stack, Path(folder)) as site:
        split = write_split(site.folder / "train.model-aware.json", items)
        site.run("migrate").check_returncode()
        command = [site.command, "import", str(split), "--competition", "bench"]
        return measured(command, site.env)


def main() -> None:
    report = Report("Import")
    for stack in STACKS:
        small, _ = measure(stack, 30_000)
        large, memory = measure(stack, 300_000)
        report.figure(f"{stack}: 30,000 rows", small, "s")
        report.figure(f"{stack}: 300,000 rows", large, "s")
        report.at_most(f"{stack}: ratio", large / small, 12)
        report.at_most(f"{stack}: peak memory at 300,000 rows", memory, 1, "GB")
    report.end()


if __name__ == "__main__":
    main()
