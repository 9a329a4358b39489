"""Pages on a phone, after a session has ended, and after the site has stopped."""

import json
import os
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.end_to_end.browsing import drop, press, sign_in
from tests.end_to_end.conftest import load_example
from tests.examples import predictions
from tests.harness.site import scored, upload
from tests.pools import answers

BROKEN_WORDS = """(table) => {
    const walker = document.createTreeWalker(table, NodeFilter.SHOW_TEXT), broken = [];
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(/\\p{L}+/gu)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


def test_pages_fit_a_phone_and_say_when_the_session_or_the_site_is_gone(site, page):
    output = "See https://example.org/" + "unbreakable" * 8
    labels = {"hard_labels": [[4, len(output)]]}
    rows = [row | labels for row in answers(3, text=output)]
    gold = site.folder / "test.en.jsonl"
    gold.write_text("\n".join(map(json.dumps, rows)))
    site.open_benchmark("task", gold)
    account = ("user", "add", "root", "--admin", "--competition", "task", "--team", "Nightingales")
    root = site.json(*account)
    site.open(["scoring"])
    client, pages = site.api(root["token"]), f"{site.url}/competitions/task/"
    scored(client, upload(client, "task", gold, system="Uncharacteristically overconfident"))
    sign_in(page, site, "root", root["password"])

    page.set_viewport_size({"width": 340, "height": 800})
    page.goto(pages + "submissions/")
    assert page.locator("table").evaluate(BROKEN_WORDS) == []
    assert page.locator(".table").evaluate("(box) => box.scrollWidth - box.clientWidth") == 0
    page.goto(pages + "data/test/en/1/")
    page.get_by_text("As a table").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340

    page.goto(pages + "submit/")
    page.context.clear_cookies(name="csrftoken")
    drop(page, gold.name, gold.read_text())
    press(page, "Upload")
    expect(page.locator("#outcome")).to_contain_text("Your session has ended")
    expect(page.locator(".masthead")).to_have_count(1)

    page.clock.install()
    page.goto(site.url + "/status/")
    expect(page.locator("#checks .badge.ok").first).to_be_visible()
    page.context.set_offline(True)
    page.clock.run_for(11_000)
    expect(page.get_by_role("alert")).to_contain_text("The site can't be reached.")
    expect(page.locator("#checks .badge.ok").first).to_be_hidden()
    page.context.set_offline(False)
    page.clock.run_for(11_000)
    expect(page.locator("#checks .badge.ok").first).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_an_upload_outlasts_a_file_mended_in_place_and_an_expired_sign_in(site, page):
    load_example(site)
    ada = site.json("user", "add", "ada", "--competition", "task", "--team", "Owls")
    site.open(["scoring"])
    sign_in(page, site, "ada", ada["password"])
    page.goto(f"{site.url}/competitions/task/submit/")
    run = site.folder / "run.json"
    run.write_text(json.dumps(predictions()[:-1]))
    os.utime(run, (1e9, 1e9))  # Chromium notices a change only if its time differs by a second
    page.set_input_files("[type=file]", run)
    page.fill("[name=system]", "Typed")
    press(page, "Upload")
    faults = page.locator("#outcome [data-code]").all_inner_texts()
    run.write_text(json.dumps(predictions()))
    press(page, "Upload")
    expect(page.locator("#failure")).to_contain_text(run.name)
    assert page.locator("#outcome [data-code]").all_inner_texts() == faults != []

    with closing(sqlite3.connect(next(site.folder.rglob("*.sqlite3")))) as database, database:
        database.execute("UPDATE django_session SET expire_date = '2020-01-01'")
    page.set_input_files("[type=file]", run)
    press(page, "Upload")
    with page.expect_popup() as opened:
        page.locator("#failure a").click()
    sign_in(opened.value, site, "ada", ada["password"])
    press(page, "Upload")
    expect(page.locator("#submission")).to_be_visible()
    assert site.api(ada["token"]).get("submissions/1").json()["system"] == "Typed"
