import json
import zipfile

from axe_playwright_python.sync_playwright import Axe

from tests.end_to_end.browsing import follow, press, sign_in
from tests.harness.services import eventually
from tests.harness.site import scored, upload
from tests.platform.reports.conftest import run, split


def faults(page):
    """Accessibility faults in light and, at a phone's width, in dark."""
    found = []
    for scheme, width in (("light", 1200), ("dark", 360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        violations = Axe().run(page).response["violations"]
        found += [(page.url, scheme, each["id"], each["nodes"][0]["html"]) for each in violations]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append((page.url, scheme, "wider than the screen"))
    return found


def test_an_organizer_goes_from_a_board_to_the_report_on_accessible_pages(site, page):
    gold, sent = site.folder / "test.model-aware.json", site.folder / "run.json"
    gold.write_text(json.dumps(split("test")))
    site.open_benchmark("task", gold)
    password = site.json("user", "add", "root", "--admin")["password"]
    site.open(["scoring", "cpu"])
    client = site.participant("task", "Owls")
    sent.write_text(json.dumps(run("test", 0.3)))
    scored(client, upload(client, "task", sent))
    sign_in(page, site, "root", password)
    page.goto(f"{site.url}/competitions/task/baselines/")
    press(page, "Run on every board")
    eventually(lambda: "chrf" in client.get("competitions/task/leaderboards/test/model-aware").text)

    found = []
    page.goto(f"{site.url}/competitions/task/leaderboards/")
    for view in ("Ranking", "Compare two", "All pairs", "Pilot study", "Insights"):
        follow(page, view)
        page.get_by_role("table").first.wait_for()
        found += faults(page)
    page.goto(f"{site.url}/submissions/1/")
    follow(page, "Slices, curves and errors")
    page.get_by_text("As a table").first.click()
    found += faults(page)

    page.goto(f"{site.url}/competitions/task/organize/analysis/")
    press(page, "Write the report")
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("link", name="Download").click(timeout=90_000)
    found += faults(page)
    with zipfile.ZipFile(download.value.path()) as archive:
        names = set(archive.namelist())
        page.goto("about:blank")
        page.set_content(archive.read("report.html").decode())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert found + faults(page) == []

    assert site.json("report", "--competition", "task") == {
        "output": "task-report.zip",
        "hidden": ["figures of the hidden gold of test"],
    }
    with zipfile.ZipFile(site.folder / "task-report.zip") as archive:
        assert (
            {"report.tex", "figures/test_model-aware_results.pdf"} < names <= {*archive.namelist()}
        )
    assert '"task"' in site.run("report", "--competition", "tusk").stderr
