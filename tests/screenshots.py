"""Take the pictures of the docs, by following each guide on the demo.

Run it as `python -m tests.screenshots`. It prints each command of the guides with its output.
"""

import io
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from PIL import Image
from playwright.sync_api import sync_playwright

from shroom_fixtures import DEMOS
from tests.documents import DOCS
from tests.end_to_end import guides
from tests.end_to_end.conftest import launch_chromium

WIDTH, MARGIN, COLOURS = 1100, 16, 64
CROPS = {
    "analysis": ("role=heading[name='Confusion matrix']", 730),
    "baselines": ("body", 655),
    "columns": ("h1", 860),
    "confirming": ("body", 345),
    "dashboard": ("body", 945),
    "data": ("body", 762),
    "home": ("body", 955),
    "import": ("#outcome", 620),
    "leaderboard": ("main h1", 585),
    "publishing": ("body", 590),
    "report": ("body", 740),
    "results": ("main h1", 915),
    "status": ("body", 625),
    "submission": ("body", 730),
    "team": ("body", 520),
    "teams": ("body", 680),
    "token": ("body", 510),
}
"""The element at which a picture starts, and its height."""
_USE_THE_GUIDES_NAMES = r"""() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        texts.currentNode.data = texts.currentNode.data
            .replace(/127\.0\.0\.1:\d+/g, "127.0.0.1:8000")
            .replace(/\/\S+\/screenshots-\S+\/data/g, "/srv/shroom")
            .replace(/shroom_[\w-]{40,}/g, "YOUR_TOKEN");
    }
}"""
"""Replaces the port, the folder and the token, which differ in each run."""


def save_picture(page, name):
    """Save a part of the page with a small palette, which keeps the file small."""
    start, height = CROPS[name]
    page.evaluate(_USE_THE_GUIDES_NAMES)
    top = page.locator(start).first.evaluate("start => start.getBoundingClientRect().y + scrollY")
    area = {"x": 0, "y": max(top - MARGIN, 0), "width": WIDTH, "height": height}
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=area))).convert("RGB")
    small = picture.quantize(COLOURS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    small.save(DOCS / "pictures" / f"{name}.png", optimize=True)


def main():
    with TemporaryDirectory(prefix="screenshots-") as scratch, sync_playwright() as playwright:
        demo_folder, site_folder = (Path(mkdtemp(dir=scratch)) for _ in range(2))
        browser = launch_chromium(playwright)
        page = browser.new_page(viewport={"width": WIDTH, "height": 400}, timezone_id="UTC")

        def save(name):
            save_picture(page, name)

        with guides.served_demo(demo_folder, len(DEMOS)) as demo:
            for follow in (guides.develop, guides.take_part, guides.run_a_task):
                follow(demo, page, save)
        guides.run_a_site(site_folder, page, save)


if __name__ == "__main__":
    main()
