"""A whole campaign on the real SHROOM 2024 data, with nothing but a browser."""

import csv
import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.end_to_end.browsing import (
    confirm,
    fetch,
    fill,
    follow,
    go,
    press,
    sign_in,
    sign_up,
    unfold,
)
from tests.examples import NO, YES, P, without

AWARE = "test.model-aware.json"


@pytest.fixture
def tab(page, site):
    """Opens another person's browser, in New Zealand."""

    def tab():
        return page.context.browser.new_page(timezone_id="Pacific/Auckland")

    return tab


def preview_import(page, *files):
    go(page, "Organize", "Import data")
    page.set_input_files("[type=file]", files)
    press(page, "Preview")


def add_phase(page, **fields):
    go(page, "Organize", "Phases", "Add a phase")
    fill(page, **fields)
    press(page, "Save")


def send(page, *files, **fields):
    go(page, "Submit")
    page.set_input_files("[type=file]", files)
    fill(page, **fields)
    press(page, "Upload")


def test_from_set_up_to_official_results(site, page, tab, shroom_2024):
    password = site.json("user", "add", "root", "--admin")["password"]
    site.open(["scoring", "cpu"])
    chair, ada, bo = (sign_up(tab(), site, name) for name in ("chair", "ada", "bo"))
    home = site.url + "/competitions/shroom-2024/"

    # The admin makes the competition, and hands it over.
    sign_in(page, site, "root", password)
    follow(page, "New competition")
    fill(page, slug="shroom-2024", title="SHROOM 2024", registration="approved", terms="Be fair.")
    press(page, "Create")
    go(page, "Settings")
    unfold(page, "Add an organizer")
    fill(page, account="chair")
    press(page, "Add an organizer")

    # Set-up
    chair.goto(home)
    add_phase(chair, slug="practice", split="val", opens="2023-09-11 00:00 AoE")
    add_phase(
        chair,
        slug="evaluation",
        split="test",
        results="blind",
        counts="last",
        total_quota="2",
        closes="2999-01-31 23:59 AoE",
    )
    inputs = sorted((shroom_2024 / "unlabelled").iterdir())
    for files in (
        [shroom_2024 / "releases/SHROOM_dev-v2.zip", *inputs],
        sorted(shroom_2024.glob("test.*")),
    ):
        preview_import(chair, *files)
        press(chair, "Save")
        expect(chair.get_by_role("status")).to_contain_text("Imported")
    go(chair, "Organize", "Content", "New question")
    fill(chair, slug="data", text="Which other data did you use?")
    press(chair, "Save")
    assert ada.goto(home).status == 404
    go(chair, "Dashboard", "Launched")
    chair.get_by_label("Launched").check()
    press(chair, "Save")
    confirm(chair)

    # Registration
    for person, team in ((ada, "a_b & 100%"), (bo, "Rooks")):
        person.goto(home + "team/")
        fill(person, name=team)
        person.get_by_label("I accept").check()
        press(person, "Make the team")
        expect(person.get_by_role("heading", name="Waiting for approval")).to_be_visible()
    go(chair, "Teams")
    press(chair, "Approve ada"), press(chair, "Approve bo")

    # Practice: the public val labels themselves score 1.
    go(ada, "Data")
    val = json.loads(fetch(ada, "Download val.model-aware"))
    run = site.folder / "val.model-aware.json"
    run.write_text(json.dumps([{"label": row["label"], P: row[P]} for row in val]))
    send(ada, run)
    expect(ada.locator("#submission .figures dd")).to_contain_text(["1.0000", "1.0000"])

    # The blind phase
    go(chair, "Phases")
    press(chair, "Open evaluation")
    confirm(chair)
    for person, name in ((ada, "a1"), (bo, "a2")):
        send(
            person,
            *sorted((shroom_2024 / "predictions" / name).iterdir()),
            system=name,
            **{"answer-data": "None"},
        )
        expect(person.locator("#submission")).to_contain_text("The phase is blind")
    expect(bo.locator("#allowances")).to_contain_text(re.compile(r"model-aware\s*1 of 2"))
    expect(bo.locator("#allowances")).to_contain_text(
        re.compile(r"23:59 AoE\s*2 Feb 2999, 00:59 GMT\+13 for you · in\s\d+\sd")
    )
    go(bo, "Leaderboards")
    expect(bo.get_by_role("heading", name="This board is hidden")).to_be_visible()
    press(chair, "Close evaluation")
    confirm(chair)

    # A correction: ten items on which a1 alone was wrong are turned its way.
    gold = json.loads((shroom_2024 / AWARE).read_text())
    a1, a2 = (
        {
            row["id"]: row["label"]
            for row in json.loads((shroom_2024 / "predictions" / name / AWARE).read_text())
        }
        for name in ("a1", "a2")
    )
    for row in [row for row in gold if a1[row["id"]] != row["label"] == a2[row["id"]]][:10]:
        row["labels"] = [YES if vote == NO else NO for vote in row["labels"]]
    corrected = site.folder / AWARE
    corrected.write_text(json.dumps(without(gold, "label", P)))
    preview_import(chair, corrected)
    moves = [
        re.compile(r"a_b & 100%\s*2\s*1\s*\+1\s*0\.7993\s*0\.8060"),
        re.compile(r"Rooks\s*1\s*2\s*-1\s*0\.7993\s*0\.7927"),
    ]
    expect(chair.locator("#outcome tbody tr")).to_have_text(moves)
    press(chair, "Save")

    # Publishing and export
    go(chair, "Organize", "Results", "Publish evaluation")
    while chair.get_by_text("still being scored").count():
        chair.reload()
    chair.get_by_label("Let participants download the gold").check()
    chair.get_by_label("Open a post-evaluation phase").check()
    press(chair, "Publish the results")
    confirm(chair)
    go(bo, "Leaderboards", "model-aware")
    expect(bo.get_by_text("The official results")).to_be_visible()
    assert r"1 & a\_b \& 100\% & a1 & 0.8060" in fetch(bo, "LaTeX").decode()
    go(bo, "Data")
    assert "label" in json.loads(fetch(bo, "Download test.model-aware"))[0]

    archive = zipfile.ZipFile(io.BytesIO(fetch(chair, "Download all submissions")))
    rows = csv.DictReader(io.StringIO(archive.read("submissions.csv").decode("utf-8-sig")))
    official = {
        (r["system"], r["track"]): (float(r["accuracy"]), r["answer: data"])
        for r in rows
        if r["phase"] == "evaluation"
    }
    assert official == {
        ("a1", "model-agnostic"): (1221 / 1500, "None"),
        ("a2", "model-agnostic"): (1244 / 1500, "None"),
        ("a1", "model-aware"): (1209 / 1500, "None"),
        ("a2", "model-aware"): (1189 / 1500, "None"),
    }
    go(chair, "Audit log", "gold")
    expect(chair.locator("tbody tr").first).to_contain_text(
        re.compile(r"chair\s+gold\s+Released the gold")
    )
    assert "Traceback" not in site.log
