"""The commands that finish a campaign, and its archive in a browser with no server."""

import json
import zipfile
from urllib.parse import urldefrag

from tests.end_to_end.browsing import follow
from tests.end_to_end.test_analysis_pages import faults
from tests.examples import answers, span_guesses
from tests.harness.site import scored, upload

SETTINGS = """slug = "task"
[[phases]]
slug = "val"
opens = "2020-01-01 UTC"
overall = "mean-rank"
[[bundles]]
slug = "v1"
splits = ["val"]
licence = "cc0-1.0"
public = true
"""


def test_the_archive_opens_from_disk_after_the_site_is_gone(site, browser):
    for lang in ("en", "fi"):
        (site.folder / f"{lang}-val.json").write_text(json.dumps(answers(lang)))
    site.json("import", "en-val.json", "fi-val.json", "--competition", "task")
    site.launch("task")
    (site.folder / "task.toml").write_text(SETTINGS)
    site.json("apply", "task.toml", "--yes")
    site.open(["scoring"])
    client, run = site.participant("task", "Owls"), site.folder / "run.json"
    run.write_text(json.dumps(span_guesses("en") + span_guesses("fi")))
    scored(client, upload(client, "task", run))

    token = {"SHROOM_TOKEN": client.headers["Authorization"].removeprefix("Bearer ")}
    table = site.json("leaderboard", "--competition", "task", "--overall", **token)
    assert [(row["rank"], row["mean"], row["entered"]) for row in table["rows"]] == [(1, 1, 2)]
    printed = site.run("leaderboard", "--competition", "task", **token).stdout
    assert printed.index("Finnish") < printed.index("1.0000 (1)") < printed.index("val / en")
    options = ("--phase", "val", "--track", "fi", "--decimals", "2")
    assert site.json("report", "--competition", "task", *options)["hidden"] == []
    assert b"1.00 " in zipfile.ZipFile(site.folder / "task-report.zip").read("paper/overall.tex")
    assert site.json("bundle", "--competition", "task")["output"] == "task-v1.zip"
    site.json("archive", "--competition", "task", "--output", "archive")
    site.close()
    folder = site.folder / "archive"
    assert (folder / "data/v1.zip").read_bytes() == (site.folder / "task-v1.zip").read_bytes()

    page, failed = browser.new_page(), []
    page.on("requestfailed", lambda request: failed.append(request.url))
    found = [(folder / "index.html").as_uri()]
    for url in found:
        if url.endswith(".html"):
            page.goto(url)
            links = page.eval_on_selector_all("a", "links => links.map(link => link.href)")
            found += {urldefrag(link).url for link in links} - set(found)
    assert failed == []
    linked = {path.as_uri() for path in folder.rglob("*.*") if "static" not in path.parts}
    assert set(found) == linked - {(folder / ".nojekyll").as_uri()}
    follow(page, "Leaderboards")
    assert "ranked by their mean rank" in page.content()
    assert faults(page) == []
    page.close()
