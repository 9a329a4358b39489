import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.answer_examples import CLASSES, RATINGS, classed, rated
from tests.end_to_end.browsing import drop, fetch, follow, press
from tests.end_to_end.conftest import site_or_skip
from tests.examples import P
from tests.harness.annotating import Organizer, Visitor, load_pool, sessions
from tests.pools import answers, articles, outputs, shown_number


def become(page, site, session):
    page.context.clear_cookies()
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])


def keys(page, names):
    for name in names.split():
        page.keyboard.press(name)


def answer(page, names, answered):
    keys(page, names)
    expect(page.locator("#answers")).to_have_text(str(answered))


def check_access(page):
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []


def test_a_pool_is_annotated_and_released_and_a_submission_is_scored_on_it(site, page):
    (site.folder / "outputs.model-aware.json").write_text(json.dumps(outputs(20)))
    root, *annotators, player = sessions(site, ["organizer", "a", "b", "c", "player"])
    site.open(["scoring", "cpu"])
    steps = f"{site.url}/competitions/task/organize/annotation/"

    become(page, site, root)
    page.goto(f"{site.url}/import/?competition=task&split=pool")
    page.set_input_files("[type=file]", site.folder / "outputs.model-aware.json")
    press(page, "Preview")
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Imported")
    page.goto(steps)
    follow(page, "Select the items")
    page.get_by_label("Items to select").fill("12")
    page.get_by_label("Choose").select_option("chrf")
    press(page, "Select")
    expect(page.locator("#selections")).to_contain_text("12 items from 20 outputs")
    follow(page, "invite annotators")
    page.get_by_label("Votes for each item").fill("3")
    page.get_by_label("Guidelines").fill("Odd numbers are **wrong**.")
    press(page, "Save")
    invitation = page.inner_text("#invitation")

    for place, session in enumerate(annotators):
        become(page, site, session)
        page.goto(invitation)
        press(page, "Become an annotator")
        expect(page.locator("#guidelines strong")).to_have_text("wrong")
        expect(page.locator("[name=label]").first).to_be_focused()
        for answered in range(1, 13):  # the last of these simulated annotators accepts everything
            is_wrong = shown_number(page.inner_text("#output")) % 2 and place < 2
            answer(page, f"{'n' if is_wrong else 'y'} y Enter", answered)
        expect(page.locator("#work")).to_contain_text("Nothing is left for you")

    become(page, site, root)
    page.goto(steps)
    follow(page, "Quality")
    expect(page.locator(".figures dd").first).to_have_text("12 of 12")
    expect(page.locator(".dispute")).to_have_count(6)
    check_access(page)
    follow(page, "Release")
    page.get_by_label("Overlap of the test sets").fill("100")
    page.get_by_label("About the data").fill("Made up.\nTwo lines.")
    page.get_by_label("Open the test phase").check()
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("Items in both test sets: 9")
    press(page, "Release")
    expect(page.get_by_role("status")).to_contain_text("Released.")
    (site.folder / "whole.toml").write_text(
        'slug = "task"\nphases = [{slug = "test", public_share = 1}]'
    )
    site.json("apply", "whole.toml")

    become(page, site, player)
    page.goto(f"{site.url}/competitions/task/team/")
    page.get_by_label("Team name").fill("Owls")
    press(page, "Make the team")
    follow(page, "Data")
    rows = json.loads(fetch(page, "Download test.model-aware"))
    assert not any("label" in row for row in rows)
    guesses = [{"id": row["id"], P: shown_number(row["hyp"]) % 2} for row in rows]
    follow(page, "Submit")
    drop(page, "test.model-aware.json", json.dumps(guesses))
    press(page, "Upload")
    expect(page.locator(".figures dd")).to_contain_text(["1.0000", "1.0000"])
    page.goto(f"{site.url}/competitions/task/leaderboards/test/model-aware/")
    expect(page.locator("tbody tr")).to_contain_text([re.compile(r"1\s+Owls.*1\.0000", re.S)])


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    """With a competition of each kind, their organizers, and an annotator's session."""
    pools = {
        "task": ("pool.model-aware.json", outputs(9)),
        "words": ("pool.news.json", articles(3)),
        "spans": ("pool.jsonl", answers(2)),
        "classes": ("pool.json", [row | {"label": None} for row in classed(2)], CLASSES),
        "ratings": ("pool.json", [row | {"consistency": None} for row in rated(2)], RATINGS),
    }
    with site_or_skip("sqlite", tmp_path_factory.mktemp("annotating")) as site:
        for slug, (name, rows, *task) in pools.items():
            load_pool(site, name, rows, slug, *task)
        root, session = sessions(site, ["organizer", "ada"])
        site.open(["cpu"])
        organizers = {slug: Organizer(site, root, slug) for slug in pools}
        for slug, organizer in organizers.items():
            organizer.select(99)
            Visitor(site, session, slug).join(organizer.invitation())
        yield site, organizers, session


def labels(organizer):
    return [row["label"] for row in organizer.table("votes")]


def test_no_vote_is_doubled_or_lost_by_clicks_reloads_or_the_network(shared_site, page):
    site, organizers, session = shared_site
    organizer = organizers["task"]
    become(page, site, session)
    page.goto(f"{site.url}/competitions/task/annotate/")
    check_access(page)
    keys(page, "n")
    page.reload()
    expect(page.locator("[name=fluent]").first).to_be_focused()
    keys(page, "y")
    page.reload()
    expect(page.locator("#save")).to_be_focused()
    keys(page, "y")  # which finds no question to overwrite
    expect(page.locator("#vote :checked")).to_have_count(2)
    page.evaluate("() => { performance.now = () => 1 }")  # as if the page had only just loaded
    page.dblclick("#save", delay=80)
    answer(page, "", 1)
    page.evaluate("delete performance.now")

    page.context.set_offline(True)
    keys(page, "n y Enter")
    expect(page.locator("#connection")).to_be_visible()
    page.context.set_offline(False)
    answer(page, "", 2)
    expect(page.locator("#connection")).to_be_hidden()

    def lose_the_response(route):
        route.fetch()
        route.abort()

    page.route("**/annotate/", lose_the_response, times=1)
    keys(page, "n y Enter")
    expect(page.locator("#connection")).to_be_visible()
    answer(page, "", 3)
    assert labels(organizer) == ["Hallucination"] * 3

    keys(page, "s 4")
    page.keyboard.type("y u no 1")
    answer(page, "Enter", 4)
    assert "y u no 1" in organizer.get("organize/annotation/quality/").text
    answer(page, "u", 3)
    answer(page, "u", 2)
    answer(page, "y Enter", 3)
    assert labels(organizer) == ["Hallucination", "Hallucination", "Not Hallucination"]

    shown, revision = page.inner_text("#output"), int(page.input_value("#vote [name=revision]"))
    page.context.set_offline(True)
    keys(page, "n y Enter")
    expect(page.locator("#connection")).to_be_visible()
    keys(page, "u")
    expect(page.locator("#undo-waits")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator("#vote [name=revision]")).to_have_value(str(revision + 1))
    assert page.inner_text("#output") == shown
    assert labels(organizer) == ["Hallucination", "Hallucination", "Not Hallucination"]

    slow = []
    for undo in (lambda: keys(page, "u"), page.locator("#undo button").click):
        revision = int(page.input_value("#vote [name=revision]"))
        page.route("**/annotate/", lambda route: slow.append(route), times=1)
        keys(page, "n y Enter")
        page.wait_for_timeout(350)  # a click just after an item appears is ignored
        undo()
        expect(page.locator("#undo-waits")).to_be_visible()
        slow.pop().continue_()
        expect(page.locator("#vote [name=revision]")).to_have_value(str(revision + 1))


def test_text_is_marked_by_keyboard_and_by_pointer(shared_site, page):
    site, organizers, session = shared_site
    become(page, site, session)
    page.goto(f"{site.url}/competitions/words/annotate/")
    expect(page.locator("#output")).to_be_focused()
    keys(page, "ArrowRight i End Shift+ArrowLeft e Home e e n")
    expect(page.locator("#output .mark-1")).to_have_count(0)
    page.reload()
    expect(page.locator("#aside")).to_be_visible()
    answer(page, "n Enter", 1)
    answer(page, "Enter e n Enter", 2)  # the first Enter finds nothing to save
    page.get_by_label("Intrinsic").check()
    page.locator("#output").get_by_text("Snow").dblclick()
    check_access(page)
    answer(page, "Enter", 3)
    assert labels(organizers["words"]) == [
        "0 intrinsic 0 0 0 0 0 0 extrinsic extrinsic",
        "0 0 0 0 0 0 0 0 0 0",
        "0 0 0 0 intrinsic 0 0 0 0 0",
    ]

    page.goto(f"{site.url}/competitions/spans/annotate/")  # "It has 🕷 six legs."
    expect(page.locator("#output")).to_be_focused()
    answer(page, "End ArrowLeft ArrowLeft h ArrowRight c Shift+ArrowRight h Enter", 1)
    first, last = (page.locator("#output span").nth(n).bounding_box() for n in (4, 10))
    page.mouse.move(first["x"] + 1, first["y"] + 5)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 1, last["y"] + 5, steps=4)
    page.mouse.up()
    answer(page, "Enter", 2)
    assert labels(organizers["spans"]) == ["[[9, 12], [13, 15]]", "[[4, 11]]"]


def test_a_class_is_chosen_by_its_digit_and_a_rating_is_typed(shared_site, page):
    site, organizers, session = shared_site
    become(page, site, session)
    page.goto(f"{site.url}/competitions/classes/annotate/")
    check_access(page)
    answer(page, "3 Enter", 1)
    answer(page, "1 Enter", 2)
    assert labels(organizers["classes"]) == ["extrinsic", "no"]

    page.goto(f"{site.url}/competitions/ratings/annotate/")
    check_access(page)
    keys(page, "7 Enter")  # which is outside the range
    expect(page.locator("#vote input:invalid")).to_have_count(1)
    answer(page, "Backspace 4 . 5 Enter", 1)
    assert [row["consistency"] for row in organizers["ratings"].table("votes")] == ["4.5"]
