"""A campaign's end: what its table, report, bundle and archive hold, and what they must not."""

import csv
import io
import zipfile
from statistics import fmean

import pytest

from shroom_platform.accounts.models import User
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
from shroom_platform.reports.paper import figures
from shroom_platform.reports.paper.archive import write_report
from shroom_platform.submissions.models import Score
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_platform.web.archive import write_archive
from tests.examples import datapoints, variant
from tests.mu_shroom import labelled_files, run_of
from tests.platform.helpers import API, Person, configure, load, set_rules
from tests.platform.reports.bundles.bundling import (
    as_croissant,
    as_dataset,
    imported,
    offer,
    rows_in,
    unpacked,
)
from tests.platform.web.test_archive import broken_links
from tests.platform.web.test_every_route import BY_CHANCE

PLANTED = {
    "hidden gold": "0.1818",
    "a draft split": "SECRET-INPUT",
    "its name": "sparesplit",
    "a blind score": "0.1173",
    "an email address": "owl@secret.example",
}


def planted_in(folder):
    """Return which of the planted things are in a folder's files, or in the zips among them."""
    contents = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    for path in folder.rglob("*.zip"):
        archive = zipfile.ZipFile(path)
        contents += map(archive.read, archive.namelist())
    whole = BY_CHANCE.sub("", b"".join(contents).decode(errors="replace"))
    return {name for name, secret in PLANTED.items() if secret in whole}


def test_nothing_hidden_is_in_the_archive_or_its_bundle_until_it_is_public(
    competition, cast, tmp_path
):
    gold = datapoints(model="org/maker")
    for number, row in enumerate(gold):
        row["labels"] = [1] * (2 * number) + [0] * (11 - 2 * number)
    load({"test.model-aware.json": gold}, replace=True)
    load({"sparesplit.model-aware.json": datapoints(range(900, 906), hyp="SECRET-INPUT")})
    set_rules(results="blind")
    User.objects.update(email=PLANTED["an email address"])
    configure(contact=PLANTED["an email address"])
    cast.owner.scored(variant(1))
    Score.objects.update(metrics={"accuracy": 0.1173, "spearman": 0.1173})
    offer(competition, ["val", "test", "sparesplit"], public=True)
    write_archive(competition, tmp_path / "blind")
    assert (tmp_path / "blind/data/v1.zip").is_file()
    assert planted_in(tmp_path / "blind") == set()

    close_phase(competition.phases.get(slug="test"), None)
    publish(competition.phases.get(slug="test"), cast.admin.user, release_gold=True)
    Split.objects.update(is_released_early=True)
    write_archive(competition, tmp_path / "public")
    assert planted_in(tmp_path / "public") == PLANTED.keys() - {"an email address"}


@pytest.fixture
def mu_shroom(corpus):
    """The real test files, with two teams in all 14 languages and one in English alone."""
    files = {path.name: path.read_bytes() for path in labelled_files(corpus, "tst").values()}
    competition = load(files, open=True)
    for team in ("Aspen", "Birch", "Solo"):
        person = Person(team)
        join_team(person.user, ensure_team(competition, team))
        person.scored(run_of(team, corpus), "test.zip")
    close_phase(competition.phases.get(), None)
    publish(competition.phases.get(), Person("chair", admin=True).user, release_gold=True)
    return competition


def test_mu_shroom_from_publishing_to_the_archive(mu_shroom, corpus, tmp_path, monkeypatch):
    visitor, originals = Person(), labelled_files(corpus, "tst")
    boards = {
        track: {row["team"]: row for row in visitor.board(track=track)} for track in originals
    }
    table = visitor.json(f"{API}leaderboards/test")
    assert len(table["tracks"]) == 14
    assert [(row["rank"], row["entered"]) for row in table["rows"]] == [(1, 14), (2, 14), (None, 1)]
    for row in table["rows"]:
        own = {track: rows[row["team"]] for track, rows in boards.items() if row["team"] in rows}
        assert row["tracks"] == {
            track: {"score": each["metrics"]["iou"], "rank": each["rank"]}
            for track, each in own.items()
        }
        if row["rank"]:
            assert row["mean"] == fmean(each["metrics"]["iou"] for each in own.values())

    monkeypatch.setattr(figures, "render", lambda chart: (b"", b""))
    report = write_report(mu_shroom)
    printed = zipfile.ZipFile(io.BytesIO(report.content)).read("data/overall.csv")
    best = next(csv.DictReader(io.StringIO(printed.decode("utf-8-sig"))))
    assert float(best["Basque"]) == boards["eu"][best["Team"]]["metrics"]["iou"]
    assert report.hidden == []

    offer(mu_shroom, ["test"], public=True)
    folder = tmp_path / "bundle"
    again = imported(unpacked(mu_shroom, folder), folder)
    for track, path in originals.items():
        for row, original in zip(
            rows_in(folder / f"data/test.{track}.jsonl"), rows_in(path), strict=True
        ):
            assert row.keys() == original.keys()
            assert row["wikipedia_url"] == original["wikipedia_url"]
            assert row["annotations"].keys() == original["annotations"].keys()
    assert len(as_dataset(folder)["test"]) == 1902
    assert len(as_croissant(folder).metadata.record_sets) == 14
    person = Person("again")
    join_team(person.user, ensure_team(again, "Aspen"))
    entries = person.scored(run_of("Aspen", corpus), "test.zip", "again")["entries"]
    assert {entry["track"]: entry["metrics"] for entry in entries} == {
        track: rows["Aspen"]["metrics"] for track, rows in boards.items()
    }

    write_archive(mu_shroom, tmp_path / "site")
    assert broken_links(tmp_path / "site") == []
    assert (tmp_path / "site/leaderboards/test/eu/index.html").is_file()
