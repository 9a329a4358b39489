"""A board page with 1,000 teams and 50,000 submissions, beside one with 100 and 5,000."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import httpx

from benchmarks.report import Report, timed
from benchmarks.shell import call_in_site
from benchmarks.synthetic import write_predictions, write_split
from benchmarks.upload_to_score import seconds_to_score
from tests.harness.site import STACKS, Site, site_on

SIZES, UPLOADS_EACH, ITEMS, ROUNDS = (100, 1_000), 50, 1_500, 60
PAGE = "/competitions/bench/leaderboards/test/model-aware/"


def _site_with_teams(stack: str, teams: int, cleanup: ExitStack) -> Site:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    site = cleanup.enter_context(site_on(stack, folder))
    site.open_benchmark("bench", write_split(folder / "test.model-aware.json", ITEMS))
    call_in_site(site, "add_teams", teams, UPLOADS_EACH, ITEMS)
    site.serve("--no-gpu-worker")
    return site


def _seconds_to_read(client: httpx.Client) -> float:
    return timed(lambda: client.get(PAGE).raise_for_status())[1]


def measure(stack: str, report: Report) -> None:
    with ExitStack() as cleanup:
        sites = [_site_with_teams(stack, teams, cleanup) for teams in SIZES]
        readers = [httpx.Client(base_url=site.url, timeout=60) for site in sites]
        # The sites take turns, so that both meet the same noise.
        rounds = [[_seconds_to_read(reader) for reader in readers] for _ in range(ROUNDS)]
        small, large = map(median, zip(*rounds, strict=True))
        report.figure(f"{stack}: 100 teams", small * 1000, "ms")
        report.figure(f"{stack}: 1,000 teams", large * 1000, "ms")
        report.at_most(f"{stack}: ratio", large / small, 2)
        counts = [int(call_in_site(site, "print_queries", PAGE)) for site in sites]
        report.figure(f"{stack}: queries", counts[0])
        report.at_most(f"{stack}: further queries", abs(counts[1] - counts[0]), 0)

        for teams, site, reader in zip(SIZES, sites, readers, strict=True):
            uploads, reads = [], []
            for seed in range(5):
                run = write_predictions(site.folder / "run.json", ITEMS, -1 - seed)
                uploads.append(seconds_to_score(site.participant("bench", f"new-{seed}"), run))
                reads.append(_seconds_to_read(reader))
            report.figure(
                f"{stack}: {teams:,} teams, upload to score", median(uploads) * 1000, "ms"
            )
            report.figure(
                f"{stack}: {teams:,} teams, first read of a changed board",
                median(reads) * 1000,
                "ms",
            )


def main() -> None:
    report = Report("A board page")
    for stack in STACKS:
        measure(stack, report)
    report.end()


if __name__ == "__main__":
    main()
