import contextlib
import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.examples import datapoints
from tests.harness.quick import quick_site_on
from tests.harness.services import Missing, program
from tests.harness.site import STACKS, Site

CHROMIUM_OPTIONS = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextlib.contextmanager
def site_or_skip(stack, folder, **settings):
    try:
        with quick_site_on(stack, folder, **settings) as site:
            yield site
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture
def site(tmp_path):
    with site_or_skip("sqlite", tmp_path) as site:
        yield site


@pytest.fixture
def new_site(tmp_path):
    """A site with no database yet, whose every command starts the installed program."""
    with contextlib.closing(Site(tmp_path)) as site:
        yield site


@pytest.fixture(params=STACKS)
def any_site(request, tmp_path):
    with site_or_skip(request.param, tmp_path) as site:
        yield site


def load_example(site):
    path = site.folder / "test.model-aware.json"
    path.write_text(json.dumps(datapoints()))
    site.open_benchmark("task", path)


def launch_chromium(playwright):
    program_path = shutil.which("chromium-headless-shell") or program("chromium")
    return playwright.chromium.launch(executable_path=program_path, args=CHROMIUM_OPTIONS)


@pytest.fixture(scope="module")
def browser():
    """A Chromium for one file's tests. Django refuses queries for as long as Playwright runs."""
    with sync_playwright() as playwright:
        try:
            browser = launch_chromium(playwright)
        except Missing as missing:
            pytest.skip(str(missing))
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A Chromium tab. A script error, a breach of the CSP or an outside request fails it."""
    faults = []

    def note_outside_request(request):
        if request.url.startswith("http") and not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    def note_breach(message):
        if "Security Policy" in message.text:
            faults.append(message.text)

    page = browser.new_page()
    page.on("pageerror", faults.append)
    page.on("console", note_breach)
    page.on("request", note_outside_request)  # a route would turn the browser's cache off
    yield page
    for context in browser.contexts:
        context.close()
    assert faults == []
