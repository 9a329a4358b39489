"""A participant's download of a split, while visitors read a large bundle at 1 Mbit/s each."""

import argparse
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median
from threading import Event

import httpx

from benchmarks.every_page import web_process
from benchmarks.memory import peak_megabytes
from benchmarks.releases import new_site
from benchmarks.report import Report, timed
from benchmarks.shell import call_in_site
from tests.harness.stalling import as_bytes, connect
from tests.releases.visiting import start_site

BUNDLE = "/competitions/bench/data/v1.zip"
BYTES_PER_SECOND, ROUNDS = 125_000, 10


def read_slowly(readers: list[socket.socket], done: Event) -> int:
    """Take a tenth of a second's bytes from each reader in turn. Return the least that one got."""
    received = dict.fromkeys(readers, 0)
    while not done.wait(0.1):
        for reader in select.select(readers, [], [], 0)[0]:
            received[reader] += len(reader.recv(BYTES_PER_SECOND // 10))
    return min(received.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=10, help="of the bundle, in RAGTruth's tests")
    parser.add_argument("--readers", type=int, default=100)
    arguments = parser.parse_args()
    report = Report(f"{arguments.readers} slow readers of a bundle, on one web process")
    with new_site("sqlite") as site, ExitStack() as cleanup:
        call_in_site(site, "offer_bundle", arguments.size)
        start_site(site, [])
        web, client = web_process(site), site.participant("bench", "team")

        def seconds_for_split() -> float:
            time.sleep(1)
            return timed(lambda: client.get("competitions/bench/data/val/t0").raise_for_status())[1]

        report.figure("a split of 2,700, alone", max(seconds_for_split() for _ in range(3)), "s")
        before, done = sum(web.cpu_times()[:2]), Event()
        request = as_bytes(httpx.Request("GET", site.url + BUNDLE))
        readers = [
            cleanup.enter_context(connect(site.url, request)) for _ in range(arguments.readers)
        ]
        report.figure("queued behind all their requests", seconds_for_split(), "s")
        for reader in readers:
            assert reader.recv(12) == b"HTTP/1.1 200"
        reading = cleanup.enter_context(ThreadPoolExecutor()).submit(read_slowly, readers, done)
        cleanup.callback(done.set)
        times = [seconds_for_split() for _ in range(ROUNDS)]
        done.set()
        report.at_most(f"the slowest of {ROUNDS}, beside the readers", max(times), 2, "s")
        report.figure("their median", median(times), "s")
        report.at_least("the least that a reader got meanwhile", reading.result() / 1e6, 0.5, "MB")
        report.figure("the web process meanwhile: CPU time", sum(web.cpu_times()[:2]) - before, "s")
        report.at_most("its peak memory", peak_megabytes(web), 400, "MB")
        for name in ("the whole bundle, at full speed", "the same again"):
            before = sum(web.cpu_times()[:2])
            size = len(httpx.get(site.url + BUNDLE, timeout=600).raise_for_status().content)
            report.figure(f"{name}: CPU time", sum(web.cpu_times()[:2]) - before, "s")
        report.figure("its size", size / 1e6, "MB")
    report.end()


if __name__ == "__main__":
    main()
