"""How soon input past each limit is refused, by web processes whose memory is capped."""

import gzip
import io
import resource
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import httpx
import psutil

from benchmarks.memory import forget_peaks, peak_megabytes, processes_of
from benchmarks.report import Report, timed
from benchmarks.synthetic import write_split
from shroom_scoring.limits import MEGABYTE
from tests.harness.site import site_on

HEADROOM = 512 * MEGABYTE
"""The address space that a web process may take beyond what it has when idle."""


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


def refused_after(client: httpx.Client, content: bytes, code: str) -> float:
    """Upload a file, check that it is refused with this code, and return the seconds it took."""
    url, files = "competitions/bench/submissions", {"file": ("run", content)}
    reply, seconds = timed(lambda: client.post(url, files=files))
    assert code in [problem["code"] for problem in reply.json()["problems"]], reply.text
    return seconds


def main() -> None:
    report = Report("Input past the limits")
    with tempfile.TemporaryDirectory() as folder, site_on("sqlite", Path(folder)) as site:
        gold = write_split(site.folder / "test.model-aware.json", 1_500)
        site.json("import", gold, "--competition", "bench", "--open")
        supervisor = psutil.Process(site.serve("--no-gpu-worker").pid)
        client, hasty = site.participant("bench", "team"), site.participant("bench", "hasty")
        for _ in range(60):
            refused_after(hasty, b"", "empty")
        report.at_most("the 61st upload in a minute", refused_after(hasty, b"", "rate"), 1, "s")
        web = processes_of(supervisor, "web")
        for process in web:
            cap = process.memory_info().vms + HEADROOM
            process.rlimit(resource.RLIMIT_AS, (cap, cap))
        forget_peaks(web)
        for name, content, code in cases():
            report.at_most(name, refused_after(client, content, code), 1, "s")
        report.figure("peak of the largest web process", max(map(peak_megabytes, web)), "MB")
    report.end()


if __name__ == "__main__":
    main()
