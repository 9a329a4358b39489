"""From starting `shroom serve` on an existing site until it is ready, and until it first scores."""

import time
from statistics import median

from benchmarks.releases import add_participants, new_site, options
from benchmarks.report import Report
from benchmarks.synthetic import write_predictions, write_split
from tests.harness.site import SHROOM, Site, scored, upload

ITEMS = 1_500


def prepare(site: Site) -> str:
    """Load a split, and return a participant's token."""
    gold = write_split(site.folder / "test.model-aware.json", ITEMS)
    site.open_benchmark("bench", gold)
    return add_participants(site, 1)[0]


def start_once(site: Site, token: str, seed: int) -> tuple[float, float]:
    """Return the seconds until `serve` says that it is ready, and until an upload is scored."""
    run = write_predictions(site.folder / "run.json", ITEMS, seed)
    start = time.perf_counter()
    site.serve()
    ready = time.perf_counter() - start
    with site.api(token) as client:
        scored(client, upload(client, "bench", run), pause=0.05)
    first_score = time.perf_counter() - start
    site.close()
    return ready, first_score


def main() -> None:
    parser = options(__doc__, against=True)
    parser.add_argument("--rounds", type=int, default=5)
    chosen = parser.parse_args()
    report = Report(f"Starting a site, medians of {chosen.rounds}")
    for stack in chosen.stacks:
        with new_site(stack) as ours, new_site(stack, chosen.against or SHROOM) as other:
            sites = [ours, other] if chosen.against else [ours]
            tokens = {site: prepare(site) for site in sites}
            times: dict[Site, list[tuple[float, float]]] = {site: [] for site in sites}
            for seed in range(chosen.rounds):
                for site in sites:
                    times[site].append(start_once(site, tokens[site], seed))
        ready = {site: median(each[0] for each in times[site]) for site in sites}
        for site, name in zip(sites, (stack, f"{stack}, other release"), strict=False):
            report.figure(f"{name}: ready after", ready[site], "s")
            report.figure(f"{name}: first score after", median(t for _, t in times[site]), "s")
        if chosen.against:
            report.at_most(f"{stack}: ratio of the times to ready", ready[ours] / ready[other], 0.5)
    report.end()


if __name__ == "__main__":
    main()
