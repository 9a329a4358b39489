"""How long an upload waits while a large split is imported into the same competition."""

import time

from benchmarks.releases import add_participants, new_site, options
from benchmarks.report import Report, timed
from benchmarks.synthetic import write_predictions, write_split
from tests.harness.site import upload

ITEMS, PAUSE_SECONDS = 1_500, 0.25


def measure(stack: str, rows: int, report: Report) -> None:
    with new_site(stack, SHROOM_UPLOADS_PER_MINUTE="1000") as site:
        gold = write_split(site.folder / "test.model-aware.json", ITEMS)
        large = write_split(site.folder / "train.model-aware.json", rows)
        site.open_benchmark("bench", gold)
        [token] = add_participants(site, 1)
        site.serve("--no-gpu-worker")
        client, waits = site.api(token), list[float]()

        def send() -> None:
            run = write_predictions(site.folder / "run.json", ITEMS, len(waits))
            waits.append(timed(lambda: upload(client, "bench", run).raise_for_status())[1])

        send()
        importing = site.start("import", str(large), "--competition", "bench", "--yes")
        while importing.poll() is None:
            send()
            time.sleep(PAUSE_SECONDS)
        assert importing.returncode == 0, site.log
        report.at_most(f"{stack}: slowest of {len(waits) - 1} uploads", max(waits[1:]), 2, "s")
        send()
        report.figure(f"{stack}: the first upload after it", waits[-1], "s")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    chosen = parser.parse_args()
    report = Report(f"Uploads during an import of {chosen.rows:,} rows")
    for stack in chosen.stacks:
        measure(stack, chosen.rows, report)
    report.end()


if __name__ == "__main__":
    main()
