"""An organizer imports first and adds phases after, and every upload lands on those phases."""

import re

from playwright.sync_api import expect

from tests.end_to_end.browsing import confirm, fill, go, press, sign_in
from tests.end_to_end.test_campaign import add_phase, preview_import, send
from tests.examples import IDS, datapoints, encoded, predictions, without, zipped

TRACKS = {"model-aware": IDS, "model-agnostic": [100 + each for each in IDS]}
LONG_AGO = "2020-01-01 00:00 AoE"


def saved(folder, name, content):
    (folder / name).write_bytes(encoded(content))
    return folder / name


def official_files(folder):
    """The zips as they were handed out, and then the labelled test files."""
    val = {f"val.{track}.json": datapoints(None, [0, 1, 4, 5]) for track in TRACKS}
    test = {f"test.{track}.json": datapoints(ids) for track, ids in TRACKS.items()}
    inputs = {name: without(rows, "labels") for name, rows in test.items()}
    zips = {
        "SHROOM_trial-v1.1.zip": {"trial-v1.json": datapoints(None, [0, 5, 1])},
        "SHROOM_dev-v2.zip": val,
        "SHROOM_test-unlabeled.zip": inputs,
    }
    return (
        [saved(folder, name, zipped(members)) for name, members in zips.items()],
        [saved(folder, name, rows) for name, rows in test.items()],
    )


def take_over(page, **fields):
    add_phase(page, opens=LONG_AGO, **fields)
    expect(page.locator("[data-code=takes-over]")).to_contain_text(fields["slug"])
    confirm(page)


def test_files_and_baselines_under_their_official_names(site, page, tmp_path_factory):
    (site.folder / "task.toml").write_text('slug = "task"\ntitle = "Task"')
    preview = site.json("apply", "task.toml", "--dry-run")
    assert site.json("apply", "task.toml") == preview
    assert preview["changes"] == ["Created the competition."]
    admin = site.json("user", "add", "root", "--admin")
    ada = site.json("user", "add", "ada", "--competition", "task", "--team", "Owls")
    site.open()
    home = f"{site.url}/competitions/task/"
    sign_in(page, site, "root", admin["password"])
    page.goto(home)
    for files in official_files(tmp_path_factory.mktemp("data")):
        preview_import(page, *files)
        press(page, "Save")
        expect(page.get_by_role("status")).to_contain_text("Imported")
    go(page, "Organize", "Phases")
    expect(page.locator("form h2")).to_have_text(["trial open", "val open", "test draft"])
    take_over(page, slug="practice", split="val", results="own", daily_quota="2")
    take_over(page, slug="evaluation", split="test", results="blind", closes="2999-01-31 AoE")
    expect(page.locator("form h2")).to_have_text(["trial open", "practice open", "evaluation open"])

    runs = tmp_path_factory.mktemp("runs")
    landing = {
        saved(runs, "val.model-agnostic.json", predictions(None)[:4]): "practice · model-agnostic",
        saved(runs, "test.model-aware.json", predictions()): "evaluation · model-aware",
    }
    for path, board in landing.items():
        go(page, "Organize", "Baselines")
        page.set_input_files("[type=file]", path)
        fill(page, system="Official")
        press(page, "Upload")
        expect(page.locator("section h2")).to_have_text([board])

    team = page.context.browser.new_page()
    sign_in(team, site, "ada", ada["password"])
    team.goto(home)
    for path, board in landing.items():
        send(team, path)
        expect(team.locator("#submission h3")).to_contain_text([board])
        expect(team.locator("#submission .spread .badge")).to_have_text("scored")
    expect(team.locator("#allowances")).to_contain_text(re.compile(r"model-agnostic\s*1 of 2"))
    public = site.api().get("competitions/task/leaderboards/practice/model-agnostic")
    assert public.json()["rows"] == []

    team.goto(f"{site.url}/accounts/")
    team.get_by_role("button", name="Make a token").dblclick()
    expect(team.locator("#token")).to_be_visible()
    team.reload()
    expect(team.get_by_role("cell", name="My laptop")).to_have_count(1)
