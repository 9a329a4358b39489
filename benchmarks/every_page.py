"""Every page of a large, published campaign of each kind: its CPU time and the web's memory.

An organizer, a participant and a visitor each follow every link, to each route and parameter.
"""

import argparse
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import httpx
import psutil
from lxml import html

from benchmarks.campaigns import CAMPAIGNS
from benchmarks.memory import peak_megabytes
from benchmarks.releases import new_site
from benchmarks.report import Report
from benchmarks.shell import call_in_site
from tests.harness.site import STACKS, Site
from tests.releases.visiting import signed_in, start_site, visitor

MOST_SECONDS, MOST_MEGABYTES = 0.5, 400
_NOT_A_PAGE = re.compile(r"\.zip|/download|/archive|/kit|/export/?$|logout|/api/|[?&]csv=")


class View(NamedTuple):
    """The CPU seconds of a page's repeated view and of its first, and how long its job took."""

    seconds: float
    first_seconds: float
    waited: float
    size: int
    address: str


def web_process(site: Site) -> psutil.Process:
    """Return the one process that serves the site's pages."""
    [found] = [
        each
        for each in psutil.Process().children(recursive=True)
        if each.name() == "shroom web" and each.cwd() == str(site.folder)
    ]
    return found


def _opened(client: httpx.Client, address: str, web: psutil.Process) -> tuple[str, float]:
    """Return a page's text, and the CPU seconds that the web process spent on it."""
    before = sum(web.cpu_times()[:2])
    response = client.get(address, follow_redirects=True)
    assert not response.is_server_error, address
    is_page = "text/html" in response.headers["Content-Type"]
    return response.text if is_page else "", sum(web.cpu_times()[:2]) - before


def _sorts_of(address: httpx.URL) -> set[tuple[str, str]]:
    """Return the address's route, alone and with each of its parameters."""
    return {(re.sub(r"\d+", "N", address.path), name) for name in ("", *address.params)}


def views_by(client: httpx.Client, web: psutil.Process) -> Iterator[View]:
    """Open each sort of page that links lead to, wait for its job, and open it again."""
    waiting, seen = deque([client.base_url.join("/competitions/bench/")]), set[tuple[str, str]]()
    while waiting:
        url = waiting.popleft()
        address, start = url.raw_path.decode(), time.monotonic()
        text, first = _opened(client, address, web)
        has_job = False
        while re.search(r'id="(study|check-test)"\s+hx-get', text):
            time.sleep(2)
            has_job, (text, _) = True, _opened(client, address, web)
        assert 'id="study"' not in text, f"The job of {address} failed."
        waited = time.monotonic() - start if has_job else 0
        # A first view does all that a repeated one does, so a quick one isn't repeated.
        again = _opened(client, address, web)[1] if has_job or first > 0.1 else first
        yield View(again, first, waited, len(text), address)
        for link in html.fromstring(text or "<p>").iterfind(".//a[@href]"):
            target = url.join(link.attrib["href"])
            is_ours = target.netloc == url.netloc and not _NOT_A_PAGE.search(str(target))
            if is_ours and not _sorts_of(target) <= seen:
                seen |= _sorts_of(target)
                waiting.append(target)


def measure(site: Site, name: str, size: float, report: Report) -> None:
    call_in_site(site, "import_campaign", name, size)
    accounts = [
        site.json("user", "add", "chair", "--admin"),
        site.json("user", "add", "member", "--competition", "bench", "--team", "team-0"),
    ]
    call_in_site(site, "run_campaign", name, size)
    start_site(site, ["cpu"])
    web, views = web_process(site), list[View]()
    for client in [*(signed_in(site, account) for account in accounts), visitor(site)]:
        with closing(client):
            views += views_by(client, web)
    assert any(re.fullmatch(r"/submissions/\d+/analysis/.*", each.address) for each in views)
    title = f"{name}, {size:g} times the usual size"
    report.at_most(f"{title}: slowest of {len(views)} pages", max(views).seconds, MOST_SECONDS, "s")
    for each in sorted(views, reverse=True)[:3]:
        report.figure(f"  {each.address.removeprefix('/competitions/bench')}", each.seconds, "s")
    first = max(views, key=lambda each: each.first_seconds)
    report.figure(f"  first view of {first.address[-44:]}", first.first_seconds, "s")
    report.figure("  longest wait for a job", max(each.waited for each in views), "s")
    report.figure("  largest page", max(each.size for each in views) / 1e6, "MB")
    report.at_most(f"{title}: web process", peak_megabytes(web), MOST_MEGABYTES, "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=float, default=[1, 10], help="1 is the usual")
    parser.add_argument("--campaigns", nargs="+", choices=CAMPAIGNS, default=list(CAMPAIGNS))
    parser.add_argument("--stack", choices=STACKS, default=STACKS[0])
    arguments = parser.parse_args()
    report = Report("The CPU time of a repeated view")
    for size in arguments.sizes:
        for name in arguments.campaigns:
            with new_site(arguments.stack) as site:
                measure(site, name, size, report)
    report.end()


if __name__ == "__main__":
    main()
