"""Today's code opens what each release stored, and offers all that each release offered."""

import json
import sqlite3
import tomllib
import zipfile
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest

from tests.harness.quick import QuickSite, shared_postgres
from tests.harness.services import Missing, eventually
from tests.harness.site import Site, scored
from tests.releases import rows, samples
from tests.releases.answers import ask, differences, lasting
from tests.releases.changes import unannounced, unmigrated
from tests.releases.recorded import DATA, DATABASE_IN_SITE, Release, recorded_releases
from tests.releases.surface import breaks, read_surface

WAYS = ("database", "backup-on-sqlite", "backup-on-postgresql")
RELEASES = recorded_releases()
WITH_TASKS = pytest.mark.parametrize(
    "open_by",
    [each for each in RELEASES if each.version != "0.1.0"],
    indirect=True,
    ids=lambda each: each.version,
)
"""Marks a test of task files or bundles, which the first release didn't have."""


@dataclass
class Opened:
    """A running site, with what it held and answered before any test changed it."""

    release: Release
    site: Site
    released_rows: dict
    rows: dict
    answers: dict

    @property
    def facts(self):
        return self.release.read("site.json")

    def released(self, table):
        """Return the rows that the release stored in a table, by their ids."""
        return self.released_rows[table]["rows"]

    def stored(self, table):
        """Return the rows that a table has now, on a site that uses SQLite."""
        return rows.read_sqlite(self.site.folder / DATABASE_IN_SITE, {table: "id"})[table]["rows"]

    def recorded(self, submission):
        """Return a submission as the release showed it to the admin."""
        answers = self.release.read("answers.json.xz")["admin"]
        return answers[f"/api/v1/submissions/{submission}"]["content"]

    def send_again(self, api, slug, submission):
        """Upload the file of a stored submission, and return the response."""
        with self.api("admin") as admin:
            content = admin.get(f"submissions/{submission}/file").content
        files = {"file": (self.recorded(submission)["file_name"], content)}
        return api.post(f"competitions/{slug}/submissions", files=files)

    def import_again(self, slug, into):
        """Import the files that a competition's splits were made of, and return the outcomes."""
        files = self.release.read("imported.json.xz")[slug]
        for name, text in files.items():
            (self.site.folder / name).write_text(text, encoding="utf-8")
        return self.site.json("import", *files, "--competition", into)["splits"]

    def api(self, name):
        return self.site.api(self.facts["accounts"][name]["token"])


def open_release(release, way, folder, cleanup):
    site, original = QuickSite(folder), folder / "original.sqlite3"
    release.unpack_database(original)
    keys = rows.primary_keys(original)
    if way == "backup-on-postgresql":
        site.env["DATABASE_URL"] = new_postgresql_database()
    cleanup.callback(site.close)
    if way == "database":
        release.unpack_database(folder / DATABASE_IN_SITE)
        migrated = site.run("migrate")
        assert migrated.returncode == 0, migrated.stderr
    else:
        reply = site.json("restore", release.backup)
        assert reply.keys() >= {"file", "competitions", "accounts", "submissions"}
    if way == "backup-on-postgresql":
        found_rows = rows.read_postgresql(site.env["DATABASE_URL"], keys)
    else:
        found_rows = rows.read_sqlite(folder / DATABASE_IN_SITE, keys)
    site.open()
    answers = ask(site, release.read("site.json")["accounts"], release.read("answers.json.xz"))
    return Opened(release, site, rows.read_sqlite(original, keys), found_rows, answers)


def new_postgresql_database():
    try:
        return shared_postgres().new_database()
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.version)
def open_by(request, tmp_path_factory):
    """A function that opens the release in one of the WAYS. The tests share each site."""
    sites = {}

    def open_by(way):
        if way not in sites:
            sites[way] = open_release(request.param, way, tmp_path_factory.mktemp(way), cleanup)
        return sites[way]

    with ExitStack() as cleanup:
        yield open_by


def scores_of(submission):
    names = ("phase", "track", "metrics", "intervals", "signature")
    return [{name: entry[name] for name in names} for entry in submission["entries"]]


def test_the_releases_are_recorded():
    assert {"0.1.0", "0.2.0"} <= {release.version for release in RELEASES}


@pytest.mark.parametrize("way", WAYS)
def test_no_stored_column_row_or_value_is_lost(open_by, way):
    opened = open_by(way)
    faults = differences(opened.released_rows, opened.rows)
    assert unmigrated(faults, opened.release.version) == []


@pytest.mark.parametrize("way", WAYS)
def test_every_viewer_gets_the_recorded_answers(open_by, way):
    opened = open_by(way)
    faults = differences(opened.release.read("answers.json.xz"), opened.answers)
    assert unannounced(lasting(faults), opened.release.version) == []


@pytest.mark.parametrize("way", WAYS)
def test_a_new_upload_of_a_stored_file_gets_the_stored_scores(open_by, way):
    opened = open_by(way)
    submissions = opened.facts["repeatable"]
    with opened.api("latecomer") as api:
        new = {
            slug: scored(api, opened.send_again(api, slug, number))
            for slug, number in submissions.items()
        }
    stored = {slug: scores_of(opened.recorded(number)) for slug, number in submissions.items()}
    assert min(each["id"] for each in new.values()) > max(opened.released("submissions_submission"))
    assert differences(stored, {slug: scores_of(each) for slug, each in new.items()}) == []


def test_sending_a_stored_upload_again_is_a_repeat(open_by):
    opened = open_by("backup-on-sqlite")
    submissions = opened.facts["repeatable"]
    with opened.api("rival") as api:
        replies = [opened.send_again(api, *each).json() for each in submissions.items()]
    assert [reply["id"] for reply in replies] == list(submissions.values())
    assert all("repeat" in [each["code"] for each in reply["warnings"]] for reply in replies)


def test_importing_a_stored_file_again_is_no_change(open_by):
    opened, outcomes = open_by("database"), {}
    for slug in opened.facts["repeatable"]:
        for each in opened.import_again(slug, into=slug):
            outcomes[slug, each["split"], each["track"]] = each["outcome"]
    assert outcomes == dict.fromkeys(outcomes, "unchanged")
    assert {slug for slug, _, _ in outcomes} == opened.facts["repeatable"].keys()
    versions = "datasets_splitversion"
    assert opened.stored(versions).keys() == opened.released(versions).keys()


@WITH_TASKS
def test_labels_whose_values_were_lost_are_plain_until_their_file_comes_again(open_by):
    opened = open_by("database")
    route = "competitions/criteria/data/val/main"
    released = opened.release.read("answers.json.xz")["admin"][f"/api/v1/{route}"]["content"]
    plain = {"contra": "yes", "entail": "no"}  # the release wrote only the first value of each
    assert [
        (row["unfaithful_yes_or_no"], row["unfaithful_yes_or_no_votes"])
        for row in opened.answers["admin"][f"/api/v1/{route}"]["content"]
    ] == [(plain[row["relation"]], [plain[each] for each in row["relations"]]) for row in released]

    opened.import_again("criteria", into="criteria")
    with opened.api("admin") as api:
        values = {row["relation"] for row in api.get(route).json()}
    assert values == {"contra", "neutr", "entail", "paraphrase"}


def test_scoring_every_stored_entry_afresh_gives_the_stored_results(open_by):
    opened, scores = open_by("database"), "submissions_score"
    rows.forget_scores(opened.site.folder / DATABASE_IN_SITE)

    def is_finished():
        return all(each["state"] in ("done", "failed") for each in opened.stored(scores).values())

    eventually(is_finished, 300, pause=0.5)
    results = {
        pk: {name: score[name] for name in ("state", "metrics", "intervals", "signature")}
        for pk, score in opened.released(scores).items()
    }
    assert results
    assert differences(results, opened.stored(scores)) == []


def test_undoing_a_correction_scores_stored_entries_as_the_release_did(open_by):
    opened = open_by("backup-on-sqlite")
    correction = opened.facts["correction"]
    (opened.site.folder / correction["name"]).write_text(correction["original"])
    opened.site.json("import", correction["name"], "--competition", "binary")
    route = f"submissions/{correction['submission']['id']}"
    with opened.api("admin") as api:
        eventually(lambda: api.get(route).json()["status"] == "scored")
        rescored = api.get(route).json()
    assert differences(scores_of(correction["submission"]), scores_of(rescored)) == []


def test_the_competition_file_makes_the_same_competition(open_by):
    opened = open_by("backup-on-sqlite")
    folder = opened.site.folder
    text = opened.release.competition_file.read_text(encoding="utf-8")
    (folder / "new.toml").write_text(text.replace('"binary"', '"new"', 1), encoding="utf-8")
    (folder / "kit.txt").symlink_to(opened.release.folder / "kit.txt")
    opened.site.json("apply", "new.toml")
    opened.import_again("binary", into="new")
    exported = tomllib.loads(opened.site.run("export", "--competition", "new").stdout)
    recorded = opened.release.read("answers.json.xz")["admin"]
    expected = recorded["/competitions/binary/organize/competition.toml"]["content"]
    assert differences(expected | {"slug": "new"}, exported) == []


def test_applying_an_exported_competition_file_changes_nothing(open_by):
    opened = open_by("database")
    assert opened.site.json("apply", opened.release.folder / "exported.toml")["changes"] == []


@WITH_TASKS
def test_applying_the_files_of_competitions_with_tasks_again_changes_nothing(open_by):
    opened = open_by("database")
    files = [opened.release.folder / f"{slug}.toml" for slug in samples.SPLITS]
    assert [opened.site.json("apply", file)["changes"] for file in files] == [[]] * len(files)


@WITH_TASKS
def test_a_bundle_imports_and_scores_as_its_competition_did(open_by):
    opened = open_by("database")
    site, bundle = opened.site, opened.release.bundle
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(site.folder / "bundle")
    task, number = ("--task", "bundle/task.toml"), opened.facts["repeatable"]["criteria"]
    imported = site.json("import", bundle, *task, "--competition", "bundled")["splits"]
    assert {each["split"]: each["items"] for each in imported} == {"val": 24, "test": 24}
    with opened.api("admin") as api:
        (site.folder / "run.json").write_bytes(api.get(f"submissions/{number}/file").content)
    found = site.json("score", "run.json", "--gold", "bundle/data/val.main.jsonl", *task)
    [entry] = opened.recorded(number)["entries"]
    assert differences(entry["metrics"], found["metrics"]) == []


def test_the_public_surface_has_lost_nothing(open_by):
    opened = open_by("database")
    found = read_surface(opened.site, opened.facts["accounts"])
    faults = breaks(opened.release.read("surface.json"), found)
    assert unannounced(faults, opened.release.version) == []


def test_old_rows_that_no_set_has_are_migrated(tmp_path):
    database = tmp_path / DATABASE_IN_SITE
    Release(DATA / "0.2.0").unpack_database(database)
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("""
            UPDATE analysis_report SET hidden = NULL;
            UPDATE competitions_competition SET task_toml = '' WHERE slug = 'words';
            UPDATE competitions_competition SET kind_name = 'spans' WHERE slug = 'columns';
        """)
    QuickSite(tmp_path).run("migrate").check_returncode()
    with closing(sqlite3.connect(database)) as connection:
        [(hidden,)] = connection.execute("SELECT hidden FROM analysis_report")
        tasks = dict(connection.execute("SELECT slug, task_toml FROM competitions_competition"))
        defaults = connection.execute("""
            SELECT competition.slug, phase.slug
            FROM competitions_phase AS phase, competitions_competition AS competition
            WHERE competition.id = competition_id AND is_default
        """).fetchall()
    assert json.loads(hidden) != []
    assert (tasks["words"], tasks["columns"]) == ('kind = "words"\n', 'kind = "spans"\n')
    assert {("spans", "val"), ("spans", "test")} <= set(defaults)
    assert not {("criteria", "test"), ("binary", "practice")} & set(defaults)


def test_summarize_replies_with_its_documented_keys(tiny, tmp_path):
    (tmp_path / "article.txt").write_text("The cat sat on the mat. It slept there all day.")
    reply = Site(tmp_path).json("summarize", "article.txt", "--model", tiny("bart"))
    assert reply.keys() >= {"summary", "words", "warnings"}
