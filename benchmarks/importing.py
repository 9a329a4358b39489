"""`shroom import` of 300,000 labelled rows, beside 30,000. In a terminal it shows its progress."""

from benchmarks.releases import new_site, options
from benchmarks.report import Report, measured
from benchmarks.synthetic import write_split
from tests.harness.site import SHROOM


def measure(stack: str, items: int, shroom: str = SHROOM) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of the whole command, on a migrated database."""
    with new_site(stack, shroom) as site:
        split = write_split(site.folder / "test.model-aware.json", items)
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
        if chosen.against:
            other, its_memory = measure(stack, 300_000, chosen.against)
            report.at_most(f"{stack}: time, to the other release's", large / other, 0.4)
            report.at_most(f"{stack}: memory, to the other release's", memory / its_memory, 0.5)
    report.end()


if __name__ == "__main__":
    main()
