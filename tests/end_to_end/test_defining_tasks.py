"""An organizer's own files become competitions, through the browser alone."""

import csv
import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect
from scipy.stats import spearmanr
from sklearn.metrics import f1_score

from tests.end_to_end.browsing import confirm, fetch, fill, follow, press, sign_in
from tests.end_to_end.conftest import site_or_skip
from tests.examples import encoded, zipped
from tests.pictures import described, picture


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    with site_or_skip("sqlite", tmp_path_factory.mktemp("site"), SHROOM_MAX_UPLOAD_MB="5") as site:
        site.passwords = {
            name: site.json("user", "add", name, *options)["password"]
            for name, options in (("root", ["--admin"]), ("ada", []))
        }
        site.open(queues=["scoring", "cpu"])
        yield site


def switch_to(page, site, name, address):
    page.context.clear_cookies()
    sign_in(page, site, name, site.passwords[name])
    page.goto(site.url + address)


def choose_file(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": encoded(content)}
    page.set_input_files(".dropzone input", file)


def start_import(page, site, slug, name, content):
    switch_to(page, site, "root", "/import/")
    page.get_by_label("Competition").fill(slug)
    choose_file(page, name, content)
    press(page, "Preview")


def column(page, name):
    return page.get_by_role("group", name=name, exact=True)


def take_part(page, site, slug, guess):
    """Download the test split as a participant, upload `guess` of each row, and return the rows."""
    switch_to(page, site, "ada", f"/competitions/{slug}/team/")
    page.get_by_label("Team name").fill("Owls")
    press(page, "Make the team")
    follow(page, "Data")
    rows = json.loads(fetch(page, "Download test.main"))
    follow(page, "Submit")
    choose_file(page, "run.json", [guess(row) for row in rows])
    press(page, "Upload")
    expect(page.locator(".figures dd").first).to_be_visible()
    follow(page, "Leaderboards")
    return rows


def test_halueval_becomes_a_competition_without_its_repeated_id(shared_site, page, corpus):
    content = (corpus / "halueval/general_data.json").read_bytes()
    start_import(page, shared_site, "halueval", "general_data.json", content)
    expect(column(page, "chatgpt_response").get_by_label("Use as")).to_have_value("output")
    page.get_by_label("Split", exact=True).fill("test")
    page.get_by_label("Public share").fill("1")
    page.get_by_label("Open to participants").check()
    column(page, "hallucination_spans").get_by_label("Use as").select_option("public")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text(
        "Repeated ids (1): ID (line 2059 and line 2159)"
    )
    expect(page.get_by_role("alert")).to_contain_text("without a usable id (1): line 1975")
    page.get_by_label("Leave out broken rows").check()
    press(page, "Preview")
    expect(page.locator("#outcome")).to_contain_text(
        '"hallucination_spans", which gives the labels'
    )
    column(page, "hallucination_spans").get_by_label("Use as").select_option("private")
    press(page, "Preview")
    expect(page.locator("#outcome")).to_contain_text("4,504")
    expect(page.locator("#outcome")).not_to_contain_text("gives the labels")
    press(page, "Save")

    def says_yes(row):
        return "AI language model" in row["chatgpt_response"]

    rows = take_part(
        page,
        shared_site,
        "halueval",
        lambda row: {"ID": row["ID"], "hallucination": "yes" if says_yes(row) else "no"},
    )
    assert list(rows[0]) == ["ID", "user_query", "chatgpt_response"]
    gold = [row for row in map(json.loads, content.splitlines()) if row["ID"].isdigit()]
    labels = [row["hallucination"] == "yes" for row in gold]
    expected = f1_score(labels, list(map(says_yes, gold)), average="macro")
    expect(page.locator("tbody tr")).to_have_text([re.compile(rf"Owls\s+you\s+{expected:.4f}")])


def test_wmt18_becomes_a_competition_without_its_broken_row(shared_site, page, corpus):
    content = (corpus / "wmt18-de-en/annotated_corpus.csv").read_bytes()
    start_import(page, shared_site, "wmt18", "annotated_corpus.csv", content)
    faults = ("repetitions", "strong-unsupport", "full-unsupport")
    for name in faults:
        column(page, name).get_by_label("Use as").select_option("label")
        column(page, name).get_by_label("Criterion").fill("hallucination")
    page.get_by_label("Split", exact=True).fill("test")
    page.get_by_label("Public share").fill("1")
    page.get_by_label("Open to participants").check()
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("unquoted separator (1): line 1383")
    page.get_by_label("Leave out broken rows").check()
    press(page, "Preview")
    expect(page.locator("#outcome")).to_contain_text("yes: 324")
    press(page, "Save")

    def says_yes(row):
        return not 0.6 < len(row["mt"]) / len(row["src"]) < 1.2

    rows = take_part(page, shared_site, "wmt18", lambda row: {"hallucination": int(says_yes(row))})
    assert (len(rows), list(rows[0])) == (3_414, ["src", "ref", "mt"])
    gold = [row for row in csv.DictReader(io.StringIO(content.decode())) if row[""] != "1381"]
    labels = [any(row[name] == "1" for name in faults) for row in gold]
    expected = f1_score(labels, list(map(says_yes, gold)), average="macro")
    expect(page.locator("tbody tr")).to_have_text([re.compile(rf"Owls\s+you\s+{expected:.4f}")])


def vihallu(folder):
    """Return ViHallu's file, its rows as a bundle should have them, a run, and that run's score."""
    rows = list(csv.DictReader(io.StringIO((folder / "vihallu/test.csv").read_text("utf-8"))))
    run = list(csv.DictReader(io.StringIO((folder / "vihallu/run.csv").read_text("utf-8"))))
    guesses = {row["id"]: row["label"] for row in run}
    pairs = [(row["label"], guesses[row["id"]]) for row in rows]
    score = f1_score(*zip(*pairs, strict=True), average="macro")
    return folder / "vihallu/test.csv", rows, folder / "vihallu/run.csv", score


def qags(folder):
    rows = json.loads((folder / "qags/qags_cnndm.json").read_text("utf-8"))
    for row in rows:
        row["scores.consistency"] = row.pop("scores")["consistency"]
        del row["system_id"]
    run = map(json.loads, (folder / "qags/unieval.jsonl").read_text("utf-8").splitlines())
    guesses = {row["doc_id"]: row["consistency"] for row in run}
    pairs = [(row["scores.consistency"], guesses[row["doc_id"]]) for row in rows]
    score = spearmanr(*zip(*pairs, strict=True)).statistic
    return folder / "qags/qags_cnndm.json", rows, folder / "qags/unieval.jsonl", score


@pytest.mark.parametrize("task", [vihallu, qags])
def test_classes_and_ratings_are_scored_and_bundled_as_guessed(shared_site, page, corpus, task):
    data, rows, run, score = task(corpus / "other-tasks")
    slug = task.__name__
    start_import(page, shared_site, slug, data.name, data.read_bytes())
    page.get_by_label("Split", exact=True).fill("dev")
    page.get_by_label("Open to participants").check()
    press(page, "Preview")
    press(page, "Save")
    page.goto(f"{shared_site.url}/competitions/{slug}/organize/results/")
    follow(page, "Add a bundle")
    fill(page, slug="v1", splits="val", licence="cc-by-4.0")
    press(page, "Save")

    switch_to(page, shared_site, "ada", f"/competitions/{slug}/team/")
    page.get_by_label("Team name").fill("Owls")
    press(page, "Make the team")
    follow(page, "Submit")
    choose_file(page, run.name, run.read_bytes())
    press(page, "Upload")
    expect(page.locator(".figures dd").first).to_contain_text(f"{score:.4f}")
    follow(page, "Data")
    with zipfile.ZipFile(io.BytesIO(fetch(page, f"Download {slug}-v1.zip"))) as bundle:
        assert list(map(json.loads, bundle.read("data/val.main.jsonl").splitlines())) == rows


def test_a_worker_scores_the_uploads_again_when_the_metrics_change(shared_site, page):
    rows = [{"id": n, "answer": f"It is {n}.", "is_correct": n % 4 > 0} for n in range(20)]
    start_import(page, shared_site, "own", "test.jsonl", rows)
    page.get_by_label("Open to participants").check()
    page.get_by_label("Public share").fill("1")
    press(page, "Preview")
    press(page, "Save")
    take_part(
        page, shared_site, "own", lambda row: {"id": row["id"], "is_correct": row["id"] % 2 > 0}
    )

    switch_to(page, shared_site, "root", "/competitions/own/organize/task/")
    page.get_by_label("First metric").select_option("precision")
    press(page, "Change the metrics")
    confirm(page)
    expect(page.get_by_text("Every score (1) uses the present metrics.")).to_be_visible()
    follow(page, "Leaderboards")
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"Owls\s+0\.5000")])


def test_more_images_than_one_upload_holds_are_sent_in_parts(shared_site, page):
    images = {f"{n}.png": picture(n, note=" " * (2_000_000 if n < 3 else 0)) for n in range(120)}
    name = "shroom-vision.val.en.labeled.jsonl"
    start_import(page, shared_site, "visions", name, described(*images))
    press(page, "Save")
    expect(page.locator("tbody td").nth(1)).to_have_text("120")
    files = [{"name": name, "mimeType": "image/png", "buffer": images[name]} for name in images]
    page.set_input_files(".dropzone input", files)
    press(page, "Add the images")
    expect(page.get_by_role("heading", name="Stored: 120")).to_be_visible()
    choose_file(page, "0.png", picture(255))
    press(page, "Add the images")
    expect(page.get_by_role("alert")).to_contain_text("differ from the stored ones")

    shared_site.launch("visions")
    switch_to(page, shared_site, "ada", "/competitions/visions/data/val/en/2/")
    expect(page.locator("img.picture")).to_have_js_property("naturalWidth", 48)
    follow(page, "Data")
    with page.expect_download() as download:
        follow(page, "Download the images of val.en")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == images


def test_a_command_imports_images_and_a_backup_takes_them_to_postgresql(site, tmp_path):
    split, kite = (
        site.folder / "shroom-vision.val.en.labeled.jsonl",
        picture(1, note="\0" * 3_000_000),
    )
    split.write_text(json.dumps(described("kite.png")))
    (site.folder / "images.zip").write_bytes(zipped({"kite.png": kite}))
    options = ("--competition", "visions", "--images", "images.zip")
    assert site.json("import", split, *options)["images"] == {"found": 1, "new": 1}
    assert site.json("import", *options)["images"] == {"found": 1, "new": 0}
    site.launch("visions")
    site.json("backup", tmp_path / "backup.zip")

    (tmp_path / "restored").mkdir()
    with site_or_skip("postgresql", tmp_path / "restored") as restored:
        restored.json("restore", tmp_path / "backup.zip")
        (restored.folder / "barn.png").write_bytes(picture(2))
        restored.json("import", "--competition", "visions", "--images", "barn.png")
        restored.open(queues=[])
        api = restored.api(restored.json("user", "add", "ada")["token"])
        content = api.get("competitions/visions/data/val/en/images").content
    assert zipfile.ZipFile(io.BytesIO(content)).read("kite.png") == kite
