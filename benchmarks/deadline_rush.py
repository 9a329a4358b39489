"""As many uploads as Mu-SHROOM received, as fast as they are taken, while boards are read."""

import json
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import httpx
from scipy.stats import spearmanr

from benchmarks.releases import add_participants, new_site, options, scores_of
from benchmarks.report import Report, timed
from benchmarks.synthetic import write_predictions, write_split
from shroom_fixtures.outputs import SHARE
from tests.harness.services import eventually
from tests.harness.site import Site, upload

UPLOADS, TEAMS, ITEMS, READERS = 2_618, 43, 1_500, 2
BOARDS = (
    "/competitions/bench/leaderboards/test/model-aware/",
    "/api/v1/competitions/bench/leaderboards/test/model-aware",
)


def plain_scores(run: Path, gold: Path) -> dict[str, float]:
    pairs = list(zip(*(json.loads(path.read_text()) for path in (run, gold)), strict=True))
    return {
        "accuracy": sum(a["label"] == b["label"] for a, b in pairs) / len(pairs),
        "spearman": spearmanr([a[SHARE] for a, _ in pairs], [b[SHARE] for _, b in pairs])[0],
    }


def read_boards(site: Site, ended: threading.Event) -> list[float]:
    """Read the board as a page and through the API in turn, and return each read's seconds."""
    times: list[float] = []
    with httpx.Client(base_url=site.url, timeout=60) as client:
        while not ended.wait(0.2):
            times.append(timed(lambda: client.get(BOARDS[len(times) % 2]).raise_for_status())[1])
    return times


def send_all(client: httpx.Client, runs: list[Path]) -> dict[int, Path]:
    """Send one team's uploads in turn, within its limit of 60 a minute. Return the files by id."""
    sent: dict[int, Path] = {}
    first = math.inf
    for number, run in enumerate(runs):
        if number == 60:
            time.sleep(max(first + 60 - time.monotonic(), 0))
        sent[upload(client, "bench", run).raise_for_status().json()["id"]] = run
        first = min(first, time.monotonic())
    return sent


def measure(site: Site, uploads: int, stack: str, report: Report) -> float:
    """Run the rush, check every score, and return the seconds until the last of them."""
    gold = write_split(site.folder / "test.model-aware.json", ITEMS)
    runs = [
        write_predictions(site.folder / f"{n}.json", ITEMS, n) for n in range(uploads // TEAMS + 1)
    ]
    expected = {run: plain_scores(run, gold) for run in runs}
    site.open_benchmark("bench", gold)
    clients = [site.api(token) for token in add_participants(site, TEAMS)]
    site.serve("--no-gpu-worker")
    for client in clients:
        client.base_url = site.api().base_url
    # The uploads are dealt to the teams in turn, so the first teams send one more than the last.
    runs_by_team = [runs[: len(range(team, uploads, TEAMS))] for team in range(TEAMS)]

    ended, start = threading.Event(), time.time()
    with ThreadPoolExecutor(TEAMS + READERS) as pool:
        readers = [pool.submit(read_boards, site, ended) for _ in range(READERS)]
        try:
            sent: dict[int, Path] = {}
            for sent_by_team in pool.map(send_all, clients, runs_by_team):
                sent |= sent_by_team
            report.figure(f"{stack}: all acknowledged after", time.time() - start, "s")
            board = site.url + BOARDS[0]
            eventually(lambda: "still being scored" not in clients[0].get(board).text, 900, 1)
        finally:
            ended.set()
    scores = scores_of(site)
    assert len(sent) == len(scores) == uploads
    for score in scores:
        assert score["attempt"] == 1
        for metric, value in expected[sent[score["entry__submission"]]].items():
            assert math.isclose(score["metrics"][metric], value, abs_tol=1e-9)
    assert "Traceback" not in site.log
    last_finished = max(score["finished_at"] for score in scores)
    report.at_most(f"{stack}: all scored after", last_finished - start, 300, "s")
    longest_wait = max(score["finished_at"] - score["queued_at"] for score in scores)
    report.figure(f"{stack}: longest wait for a score", longest_wait, "s")
    reads = [seconds for reader in readers for seconds in reader.result()]
    report.figure(f"{stack}: {len(reads)} reads of the board, median", median(reads), "s")
    report.figure(f"{stack}: their p95", quantiles(reads, n=20)[-1], "s")
    return float(last_finished - start)


def main() -> None:
    parser = options(__doc__, against=True)
    parser.add_argument("--uploads", type=int, default=UPLOADS)
    chosen = parser.parse_args()
    report = Report(f"{chosen.uploads:,} uploads of {ITEMS:,} items from {TEAMS} teams at once")
    for stack in chosen.stacks:
        with new_site(stack) as site:
            ours = measure(site, chosen.uploads, stack, report)
        if chosen.against:
            with new_site(stack, chosen.against) as site:
                other = measure(site, chosen.uploads, f"{stack}, other release", report)
            report.at_most(f"{stack}: ratio of the times", ours / other, 0.7)
    report.end()


if __name__ == "__main__":
    main()
