"""Uploads that are sent just before a deadline, while as many connections stall in mid-body."""

import json
import resource
import time
from contextlib import ExitStack
from datetime import UTC, datetime

import httpx

from benchmarks.releases import add_participants, new_site, options
from benchmarks.report import Report, timed
from benchmarks.synthetic import write_predictions, write_split
from tests.harness.proxy import caddy_before
from tests.harness.site import Site
from tests.harness.stalling import answer, connect, upload_bytes

UPLOADS, STALLED, TEAMS, ITEMS, PAGES = 200, 200, 40, 1_500, 10
LEAD_SECONDS = 1.0
"""How long before the deadline the first upload starts."""


def set_deadline(site: Site, seconds: float) -> float:
    """Have the phase close in about this many seconds, and return when in epoch seconds."""
    deadline = round(time.time() + seconds)
    closes = f"{datetime.fromtimestamp(deadline - 1, UTC):%F %T} UTC"  # the last second in time
    rules = site.folder / "bench.toml"
    rules.write_text(f'slug = "bench"\n[[phases]]\nslug = "test"\ncloses = "{closes}"')
    site.json("apply", rules, "--yes")
    return deadline


def measure(site: Site, url: str, tokens: list[str], name: str, report: Report) -> None:
    requests = []
    for number in range(UPLOADS + 1):
        run = write_predictions(site.folder / "run.json", ITEMS, number)
        with site.api(tokens[number % TEAMS]) as client:
            requests.append(upload_bytes(client, "bench", run.read_bytes()))
    late = requests.pop()
    with ExitStack() as cleanup:
        for _ in range(STALLED):
            cleanup.enter_context(connect(url, late[: len(late) // 2]))
        straddling = connect(url, late[:-1])
        deadline = set_deadline(site, 8)
        time.sleep(deadline - LEAD_SECONDS - time.time())
        sent = [(connect(url, request), time.time()) for request in requests]
        assert time.time() < deadline, "This machine couldn't send them all in time."
        time.sleep(max(deadline + 0.01 - time.time(), 0))
        straddling.sendall(late[-1:])
        with httpx.Client(base_url=url) as reader:
            page = "/competitions/bench/"
            pages = [timed(lambda: reader.get(page).raise_for_status())[1] for _ in range(PAGES)]
        answers = [(*answer(connection), at) for connection, at in sent]
        is_refused = answer(straddling)[0] == httpx.codes.FORBIDDEN
    lags = [
        datetime.fromisoformat(json.loads(body)["received_at"]).timestamp() - at
        for status, body, at in answers
        if status == httpx.codes.CREATED
    ]
    report.at_least(f"{name}: taken, of {UPLOADS} sent in time", len(lags), UPLOADS)
    report.at_least(f"{name}: refused, of 1 that ended 10 ms late", is_refused, 1)
    report.figure(f"{name}: the last was sent before the deadline by", deadline - sent[-1][1], "s")
    report.figure(f"{name}: longest from sending to the time of receipt", max(lags), "s")
    report.figure(f"{name}: slowest of {PAGES} pages meanwhile", max(pages), "s")


def main() -> None:
    stacks = options(__doc__).parse_args().stacks
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, most_files), most_files))
    report = Report(f"{UPLOADS} uploads before a deadline, with {STALLED} stalled connections")
    for stack in stacks:
        with new_site(stack) as site:
            gold = write_split(site.folder / "test.model-aware.json", ITEMS)
            site.open_benchmark("bench", gold)
            tokens = add_participants(site, 2 * TEAMS)
            site.serve("--no-gpu-worker")
            measure(site, site.url, tokens[:TEAMS], stack, report)
            with caddy_before(site) as url:
                measure(site, url, tokens[TEAMS:], f"{stack}, Caddy", report)
    report.end()


if __name__ == "__main__":
    main()
