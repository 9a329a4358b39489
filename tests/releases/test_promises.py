"""Today's code opens what each release stored, and offers all that each release offered."""

import tomllib
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.harness.services import Missing, Postgres, eventually
from tests.harness.site import Site, scored
from tests.releases import rows
from tests.releases.answers import ask, differences
from tests.releases.recorded import DATABASE_IN_SITE, Release, recorded_releases
from tests.releases.surface import breaks, read_surface
from tests.releases.visiting import signed_in, start_site

WAYS = ("database", "backup-on-sqlite", "backup-on-postgresql")
RELEASES = recorded_releases()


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

    def api(self, name):
        return self.site.api(self.facts["accounts"][name]["token"])


def open_release(release, way, folder, cleanup):
    site, original = Site(folder), folder / "original.sqlite3"
    release.unpack_database(original)
    keys = rows.primary_keys(original)
    if way == "backup-on-postgresql":
        site.env["DATABASE_URL"] = new_postgresql_database(cleanup)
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
    start_site(site, ["scoring"])
    answers = ask(site, release.read("site.json")["accounts"], release.read("answers.json.xz"))
    return Opened(release, site, rows.read_sqlite(original, keys), found_rows, answers)


def new_postgresql_database(cleanup):
    try:
        postgres = Postgres()
    except Missing as missing:
        pytest.skip(str(missing))
    cleanup.callback(postgres.close)
    return postgres.new_database()


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.folder.name)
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


def test_the_first_release_is_recorded():
    assert "0.1.0" in [release.folder.name for release in RELEASES]


@pytest.mark.parametrize("way", WAYS)
def test_no_stored_column_row_or_value_is_lost(open_by, way):
    opened = open_by(way)
    assert differences(opened.released_rows, opened.rows) == []


@pytest.mark.parametrize("way", WAYS)
def test_every_viewer_gets_the_recorded_answers(open_by, way):
    opened = open_by(way)
    assert differences(opened.release.read("answers.json.xz"), opened.answers) == []


@pytest.mark.parametrize("way", WAYS)
def test_a_new_upload_of_a_stored_file_gets_the_stored_scores(open_by, way):
    opened = open_by(way)
    recorded = opened.release.read("answers.json.xz")["admin"]
    admin = signed_in(opened.site, opened.facts["accounts"]["admin"])
    with opened.api("latecomer") as api:
        for slug, number in opened.facts["repeatable"].items():
            files = {"file": ("val.zip", admin.get(f"/submissions/{number}/file").content)}
            new = scored(api, api.post(f"competitions/{slug}/submissions", files=files))
            stored = recorded[f"/api/v1/submissions/{number}"]["content"]
            assert f"/api/v1/submissions/{new['id']}" not in recorded
            assert differences(scores_of(stored), scores_of(new)) == []
    admin.close()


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
    exported = tomllib.loads(opened.site.run("export", "--competition", "new").stdout)
    recorded = opened.release.read("answers.json.xz")["admin"]
    expected = recorded["/competitions/binary/organize/competition.toml"]["content"]
    assert differences(expected | {"slug": "new"}, exported) == []


def test_applying_an_exported_competition_file_changes_nothing(open_by):
    opened = open_by("database")
    assert opened.site.json("apply", opened.release.folder / "exported.toml")["changes"] == []


def test_the_public_surface_has_lost_nothing(open_by):
    opened = open_by("database")
    found = read_surface(opened.site, opened.facts["accounts"])
    assert breaks(opened.release.read("surface.json"), found) == []


def test_summarize_replies_with_its_documented_keys(tiny, tmp_path):
    (tmp_path / "article.txt").write_text("The cat sat on the mat. It slept there all day.")
    reply = Site(tmp_path).json("summarize", "article.txt", "--model", tiny("bart"))
    assert reply.keys() >= {"summary", "words", "warnings"}
