"""`shroom import` of 300,000 labelled rows, beside 30,000, and of Parquet with long texts."""

import json
import random
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.releases import new_site, options
from benchmarks.report import Report, measured
from benchmarks.synthetic import write_split
from shroom_scoring.files.parquet import write_parquet
from tests.harness.site import SHROOM


def with_long_sources(split: Path) -> Path:
    """Write a split as Parquet, with sources that have 100 MB together."""
    rows, chance = json.loads(split.read_text()), random.Random(0)
    words = [chance.randbytes(2).hex() for _ in range(1000)]
    for row in rows:
        row["src"] = " ".join(chance.choices(words, k=20_000_000 // len(rows)))
    split.with_suffix(".parquet").write_bytes(write_parquet(rows))
    return split.with_suffix(".parquet")


def measure(
    stack: str, items: int, shroom: str = SHROOM, *, is_long: bool = False
) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of the whole command, on a migrated database."""
    with new_site(stack, shroom) as site:
        split = write_split(site.folder / "test.model-aware.json", items)
        if is_long:
            with ProcessPoolExecutor(1) as other:  # a command's peak starts at its parent's size
                split = other.submit(with_long_sources, split).result()
        site.run("migrate").check_returncode()
        return measured([shroom, "import", str(split), "--competition", "bench"], site.env)


def main() -> None:
    chosen, report = options(__doc__, against=True).parse_args(), Report("Import")
    for stack in chosen.stacks:
        small, _ = measure(stack, 30_000)
        large, memory = measure(stack, 300_000)
        report.figure(f"{stack}: 30,000 rows", small, "s")
        report.figure(f"{stack}: 300,000 rows", large, "s")
        report.at_most(f"{stack}: ratio", large / small, 12)
        report.at_most(f"{stack}: peak memory at 300,000 rows", memory, 1, "GB")
        _, for_parquet = measure(stack, 10_000, is_long=True)
        report.figure(f"{stack}: peak memory for Parquet with 100 MB of texts", for_parquet, "GB")
        if chosen.against:
            other, its_memory = measure(stack, 300_000, chosen.against)
            report.at_most(f"{stack}: time, to the other release's", large / other, 0.4)
            report.at_most(f"{stack}: memory, to the other release's", memory / its_memory, 0.5)
            _, its_memory = measure(stack, 10_000, chosen.against, is_long=True)
            report.at_most(f"{stack}: Parquet's, to the other's", for_parquet / its_memory, 0.5)
    report.end()


if __name__ == "__main__":
    main()
