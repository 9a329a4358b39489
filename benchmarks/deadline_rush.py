"""As many uploads as Mu-SHROOM received, as fast as they are taken, while boards are read."""

import json
import math
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import httpx
from scipy.stats import spearmanr

from benchmarks.report import Report, timed
from benchmarks.shell import call_in_site
from benchmarks.synthetic import write_predictions, write_split
from shroom_scoring.kinds.binary.schema import SHARE
from tests.harness.services import eventually
from tests.harness.site import STACKS, Site, site_on, upload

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


def measure(site: Site, stack: str, report: Report) -> None:
    gold = write_split(site.folder / "test.model-aware.json", ITEMS)
    runs = [
        write_predictions(site.folder / f"{n}.json", ITEMS, n) for n in range(UPLOADS // TEAMS + 1)
    ]
    expected = {run: plain_scores(run, gold) for run in runs}
    site.json("import", gold, "--competition", "bench", "--open")
    clients = [site.api(token) for token in call_in_site(site, "add_participants", TEAMS).split()]
    site.serve("--no-gpu-worker")
    for client in clients:
        client.base_url = site.api().base_url
    # The uploads are dealt to the teams in turn, so the first teams send one more than the last.
    runs_by_team = [runs[: len(range(team, UPLOADS, TEAMS))] for team in range(TEAMS)]

    ended, start = threading.Event(), time.time()
    with ThreadPoolExecutor(TEAMS + READERS) as pool:
        readers = [pool.submit(read_boards, site, ended) for _ in range(READERS)]
        try:
            sent: dict[int, Path] = {}
            for sent_by_team in pool.map(send_all, clients, runs_by_team):
                sent |= sent_by_team
            report.figure(f"{stack}: all acknowledged after", time.time() - start, "s")
            eventually(
                lambda: "still being scored" not in httpx.get(site.url + BOARDS[0]).text, 900, 1
            )
        finally:
            ended.set()
    scores = json.loads(call_in_site(site, "print_scores"))
    assert len(sent) == len(scores) == UPLOADS
    for score in scores:
        assert score["attempt"] == 1
        for metric, value in expected[sent[score["submission"]]].items():
            assert math.isclose(score["metrics"][metric], value, abs_tol=1e-9)
    assert "Traceback" not in site.log
    last_finished = max(score["finished_at"] for score in scores)
    report.at_most(f"{stack}: all scored after", last_finished - start, 300, "s")
    longest_wait = max(score["finished_at"] - score["queued_at"] for score in scores)
    report.figure(f"{stack}: longest wait for a score", longest_wait, "s")
    reads = [seconds for reader in readers for seconds in reader.result()]
    report.figure(f"{stack}: {len(reads)} reads of the board, median", median(reads), "s")
    report.figure(f"{stack}: their p95", quantiles(reads, n=20)[-1], "s")


def main() -> None:
    report = Report(f"{UPLOADS:,} uploads of {ITEMS:,} items from {TEAMS} teams at once")
    for stack in STACKS:
        with tempfile.TemporaryDirectory() as folder, site_on(stack, Path(folder)) as site:
            measure(site, stack, report)
    report.end()


if __name__ == "__main__":
    main()
