import contextlib
import json

import pytest
from playwright.sync_api import sync_playwright

from tests.examples import datapoints
from tests.harness.services import Missing, program
from tests.harness.site import STACKS, site_on


@contextlib.contextmanager
def site_or_skip(stack, folder, **settings):
    try:
        with site_on(stack, folder, **settings) as site:
            yield site
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture
def site(tmp_path):
    with site_or_skip("sqlite", tmp_path) as site:
        yield site


@pytest.fixture(params=STACKS)
def any_site(request, tmp_path):
    with site_or_skip(request.param, tmp_path, SHROOM_JOB_SECONDS="6") as site:
        yield site


def load_example(site):
    path = site.folder / "test.model-aware.json"
    path.write_text(json.dumps(datapoints()))
    site.json("import", path, "--competition", "task", "--open")


@pytest.fixture
def page():
    """A Chromium tab. A script error, a breach of the CSP or an outside request fails it."""
    try:
        chromium = program("chromium")
    except Missing as missing:
        pytest.skip(str(missing))
    faults = []

    def leave(route):
        faults.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), leave)
        yield page
        browser.close()
    assert faults == []
