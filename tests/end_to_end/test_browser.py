import json
import re

from playwright.sync_api import expect

from tests.end_to_end.browsing import drop, fetch, follow, press, sign_in
from tests.end_to_end.conftest import load_example
from tests.examples import P, changed, datapoints, predictions, without, zipped
from tests.scoring.forms import delimited


def test_a_participant_goes_from_sign_up_to_the_board(site, page):
    load_example(site)
    site.open()
    page.goto(site.url)
    follow(page, "Task")
    follow(page, "Make an account")
    for field, value in (("username", "ada"), ("email", "ada@example.org")):
        page.fill(f"[name={field}]", value)
    for field in ("password1", "password2"):
        page.fill(f"[name={field}]", "a long mushroom")
    press(page, "Sign up")
    page.get_by_label("Team name").fill("Owls")
    press(page, "Make the team")

    follow(page, "Data")
    assert json.loads(fetch(page, "Download test.model-aware")) == without(datapoints(), "labels")

    follow(page, "Submit")
    page.evaluate("window.neverReloaded = true")
    drop(page, "run.json", json.dumps(changed(predictions(), 1, label="maybe")[:5]))
    press(page, "Upload")
    faults = page.get_by_role("alert").get_by_role("listitem")
    expect(faults).to_contain_text(['row 2 (id 7, "maybe")', "Missing ids (1): 42"])

    drop(page, "run.csv", delimited([{"id": row["id"], "mine": row[P]} for row in predictions()]))
    press(page, "Upload")
    page.get_by_label("Probability field").select_option("mine")
    press(page, "Upload with these fields")
    expect(page.locator(".figures dd")).to_contain_text(["0.8333 [0.5", "0.8857 ["])
    expect(page.locator("#submission")).to_contain_text('above 0.5 means "Hallucination"')
    assert page.evaluate("window.neverReloaded")

    follow(page, "Leaderboards")
    expect(page.locator("tbody tr")).to_have_text(
        [re.compile(r"^\s*1\s.*Owls\s+you\s+0\.8333 \[.*\]\s*0\.8857 \[", re.S)]
    )

    follow(page, "API")
    expect(page.get_by_text("Upload predictions")).to_be_visible()


def test_an_admin_previews_an_import_and_saves_it(site, page):
    password = site.json("user", "add", "root", "--admin")["password"]
    site.open(queues=[])
    sign_in(page, site, "root", password)
    follow(page, "Import a split")
    page.get_by_label("Competition").fill("my-task")
    drop(page, "val.model-aware.json", json.dumps(changed(datapoints(), 3, labels=["maybe"] * 5)))
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("row 4 (id 11")

    release = site.folder / "release.zip"
    release.write_bytes(zipped({"README.txt": "Hello", "val.model-aware.v2.json": datapoints()}))
    page.set_input_files("[type=file]", release)
    press(page, "Preview")
    expect(page.locator("#outcome")).to_contain_text("Hallucination: 3 (50%)")
    expect(page.locator("#outcome")).to_contain_text("names no checkpoints")
    page.get_by_label("Competition").fill("another-name")
    expect(page.locator("#outcome")).to_be_empty()
    press(page, "Preview")
    assert site.api().get("competitions").json()["competitions"] == []
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Imported release.zip.")
    expect(page.locator("tbody tr")).to_have_text(
        [re.compile(r"val.*model-aware\s+6\s+included", re.S)]
    )
