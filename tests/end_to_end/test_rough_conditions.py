"""Pages on a phone, after a session has ended, and after the site has stopped."""

import json

from playwright.sync_api import expect

from tests.end_to_end.browsing import drop, press, sign_in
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
