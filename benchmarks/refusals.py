"""How soon input past each limit is refused, and how much memory any one process takes for it."""

import gzip
import io
import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks.memory import forget_peaks, peak_megabytes, processes_of
from benchmarks.report import Report, timed
from benchmarks.synthetic import write_split
from shroom_scoring.limits import MEGABYTE
from tests import costly
from tests.harness.site import site_on

ITEMS = 1_500


def _zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def cases() -> Iterator[tuple[str, bytes, str]]:
    """Yield each case's name, its file, and the code of the problem that must refuse it."""
    spaces = b" " * (1000 * MEGABYTE)
    yield "51 MB", spaces[: 51 * MEGABYTE], "too-large"
    yield "a zip of 1,000 MB", _zipped({"run.json": spaces}), "too-large"
    yield "a gzip of 1,000 MB", gzip.compress(spaces, 6), "too-large"
    parts = {f"{n}.json.gz": gzip.compress(spaces[: 150 * MEGABYTE], 6) for n in range(2)}
    yield "a zip of two gzips of 150 MB", _zipped(parts), "too-large"
    yield "1,001 members", _zipped({f"{n}.json": b"[]" for n in range(1_001)}), "too-large"
    yield "400,000 members", _zipped({str(n): b"" for n in range(400_000)}), "too-large"
    yield "JSON nested 33 deep", b"[" * 33 + b"]" * 33, "too-deep"
    yield "JSON nested 40 million deep", b"[" * 40_000_000, "too-deep"
    nested = b"[]"
    for _ in range(40):
        nested = _zipped({"inner.zip": nested})
    yield "zips nested 40 deep", nested, "too-deep"
    yield from costly.files()
    wide = "😀".encode() + spaces[: 100 * MEGABYTE]
    yield "100 MB of text that takes 400 MB in memory", gzip.compress(wide, 6), "too-costly"


def write_spans_split(path: Path) -> Path:
    row = {"lang": "EN", "model_input": "Why?", "model_output_text": "x" * 300, "hard_labels": []}
    path.write_text(json.dumps([{"id": number, **row} for number in range(ITEMS)]))
    return path


def refused_after(client: httpx.Client, competition: str, content: bytes, code: str) -> float:
    """Upload a file, check that it is refused with this code, and return the seconds it took."""
    url, files = f"competitions/{competition}/submissions", {"file": ("run", content)}
    reply, seconds = timed(lambda: client.post(url, files=files))
    assert code in [problem["code"] for problem in reply.json()["problems"]], reply.text
    return seconds


def with_peak(supervisor: psutil.Process, work: Callable[[], float]) -> tuple[float, float]:
    """Return the work's result, and the peak megabytes of the largest web or checking process.

    The peaks are read while it runs, since a checking process may end with its work.
    """
    with suppress(OSError):
        forget_peaks(processes_of(supervisor, "web"))
    peak, is_done = 0.0, False
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not is_done:
            is_done = bool(wait([running], timeout=0.02).done)
            for process in processes_of(supervisor, "web"):
                with suppress(OSError, AssertionError):  # it has just ended
                    peak = max(peak, peak_megabytes(process))
    return running.result(), peak


def main() -> None:
    report = Report("Input past the limits")
    files = [("binary", *case) for case in cases()]
    # A split of spans has room for more values, so the limit on spans is met first.
    files += [
        ("spans", f"{name}, for spans", content, code)
        for _, name, content, _ in files
        for part, code in (("tuples", "too-long"), ("spans in", "too-many-spans"))
        if part in name
    ]
    with tempfile.TemporaryDirectory() as folder, site_on("sqlite", Path(folder)) as site:
        binary = write_split(site.folder / "test.model-aware.json", ITEMS)
        site.open_benchmark("binary", binary)
        spans = write_spans_split(site.folder / "test.en.json")
        site.open_benchmark("spans", spans)
        supervisor = psutil.Process(site.serve("--no-gpu-worker").pid)
        clients = {slug: site.participant(slug, f"team-{slug}") for slug in ("binary", "spans")}
        hasty = partial(refused_after, site.participant("binary", "hasty"), "binary", b"")
        for _ in range(60):
            hasty("empty")
        report.at_most("the 61st upload in a minute", hasty("rate"), 1, "s")
        for slug, name, content, code in files:
            upload = partial(refused_after, clients[slug], slug, content, code)
            seconds, megabytes = with_peak(supervisor, upload)
            report.at_most(name, seconds, 2, "s")
            report.at_most("", megabytes, 300, "MB")
    report.end()


if __name__ == "__main__":
    main()
