"""Saving a vote and getting the next item over HTTP, among 40,000 items beside 4,000.

Half of the items are finished. The annotator has judged four fifths of the others, which still
wait for other annotators: a search from the start of the queue would pass them all.
"""

import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from benchmarks.report import Report, timed
from tests.harness.annotating import Organizer, Visitor, load_pool, sessions
from tests.harness.site import STACKS, Site, site_on
from tests.pools import form_fields, outputs

SIZES = (4_000, 40_000)
ROUNDS = 300


def prepare(site: Site, size: int) -> Visitor:
    """Serve an annotation project of this size, and return the annotator who will be timed."""
    load_pool(site, "pool.model-aware.json", outputs(size))
    own, other = sessions(site, ["organizer", "fastest"])
    site.serve()
    organizer, annotator = Organizer(site, own), Visitor(site, other)
    organizer.select(size)
    annotator.join(organizer.invitation())
    items = [row["item"] for row in organizer.table("items")]
    voters = {"fastest": 0.9} | {f"simulated-{number}": 0.5 for number in range(4)}
    organizer.import_votes(
        [
            {"item": item, "annotator": name, "label": 0}
            for name, share in voters.items()
            for item in items[: int(share * size)]
        ]
    )
    return annotator


def measure(stack: str, report: Report) -> None:
    """Time both sizes, each on a site of its own. They take turns to meet the same noise."""
    with ExitStack() as cleanup:
        annotators, pages = {}, {}
        seconds: dict[int, list[float]] = {size: [] for size in SIZES}
        for size in SIZES:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            annotators[size] = prepare(cleanup.enter_context(site_on(stack, folder)), size)
            pages[size], first = timed(annotators[size].annotate)
            report.figure(f"{stack}: first item after the import, among {size:,}", first, "s")
        for _ in range(ROUNDS):
            for size in SIZES:
                vote = form_fields(pages[size], "vote")
                assert vote, "no item was served"
                answers = vote | {"label": "yes", "fluent": "yes"}
                pages[size], taken = timed(partial(annotators[size].annotate, answers))
                seconds[size].append(taken)
    for size, times in seconds.items():
        report.figure(f"{stack}: median among {size:,}", 1000 * median(times), "ms")
        slow = quantiles(times, n=20)[-1]
        report.figure(f"{stack}: 95th percentile among {size:,}", 1000 * slow, "ms")
    small, large = (median(seconds[size]) for size in SIZES)
    report.at_most(f"{stack}: ratio of medians", large / small, 2)


def main() -> None:
    report = Report("Next item")
    for stack in STACKS:
        measure(stack, report)
    report.end()


if __name__ == "__main__":
    main()
