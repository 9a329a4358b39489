"""The data release."""

import hashlib
import tomllib

import pytest

from shroom_fixtures import DEMOS
from shroom_fixtures.demo import SYSTEMS
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.reports.bundles.archive import bundle_named, write_bundle
from shroom_platform.reports.bundles.contents import (
    IRREGULAR,
    ListOf,
    common_shape,
    omissions,
    shape_of,
)
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring import Refused
from shroom_scoring.tasks import read_task
from tests.examples import answers, summaries, zipped
from tests.platform.datasets.images import test_images as images
from tests.platform.elements import faulty_fields
from tests.platform.helpers import PAGES, Person, configure, load, text
from tests.platform.reports.bundles.bundling import (
    CITATION,
    as_croissant,
    as_dataset,
    imported,
    offer,
    rows_in,
    unpacked,
)
from tests.platform.web.browsing import visit
from tests.task_examples import REVIEWS, reviews

BUNDLE = f"{PAGES}data/v1.zip"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "bundle"


def split_names(competition):
    return list(map(str, Split.objects.of(competition)))


def scores(competition, person, demo):
    join_team(person.user, ensure_team(competition, "Owls"))
    sent = person.scored(demo.uploads(SYSTEMS[1])["test.zip"], "test.zip", competition.slug)
    return {entry["track"]: (entry["metrics"], entry["intervals"]) for entry in sent["entries"]}


@pytest.mark.parametrize("demo", DEMOS, ids=lambda demo: demo.slug)
def test_every_sort_of_bundle_opens_in_both_libraries_and_scores_the_same_again(demo, folder):
    competition = load(demo.splits(), open=True)
    Split.objects.update(gold_is_public=True)
    splits = list(Split.objects.of(competition))
    offer(competition, {split.slug for split in splits})
    again = imported(unpacked(competition, folder), folder)
    person = Person("owner")
    assert scores(again, person, demo) == scores(competition, person, demo)

    tests = [split for split in splits if split.slug == "test"]
    rows = [row for split in tests for row in rows_in(folder / f"data/{split}.jsonl")]
    loaded = as_dataset(folder)["test"].to_list()
    assert [
        {name: got[name] for name in row} for row, got in zip(rows, loaded, strict=True)
    ] == rows
    metadata = as_croissant(folder).metadata
    assert not metadata.issues.warnings
    assert len(metadata.record_sets) == len(splits)


def test_it_has_the_organizers_words_and_a_right_checksum_for_every_other_file(competition, folder):
    offer(competition, description="Made for a **task**.", credit="The organizers")
    assert unpacked(competition, folder) == b"".join(write_bundle(competition.bundles.get()))
    files = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    listed = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert listed == {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    assert files["CITATION.bib"].decode().strip() == CITATION
    assert b"creativecommons.org/licenses/by/4.0" in files["LICENSE"]
    card = files["README.md"].decode()
    assert all(words in card for words in ("a **task**", "Credit: The organizers", CITATION))
    assert "| data/test.model-aware.jsonl | model-aware | 60 | no | 1 |" in card
    [record, *_] = as_croissant(folder).records("val.model-aware")
    assert record["val.model-aware/label"] == b"Not Hallucination"
    assert set(as_dataset(folder, "model-aware")["test"]["label"]) == {None}


def test_an_organizers_own_task_keeps_its_columns_and_its_tracks(folder):
    task = read_task(REVIEWS)
    for track in ("rivers", "hills"):
        competition = load(
            {"a.json": reviews(track)}, task=task, split="val", track=track, open=True
        )
    offer(competition, ["val"])
    again = imported(unpacked(competition, folder), folder)
    public = [{k: v for k, v in row.items() if k != "remark"} for row in reviews("hills")]
    assert rows_in(folder / "data/val.hills.jsonl") == public
    assert split_names(again) == ["val.hills", "val.rivers"]
    assert omissions(competition.bundles.get()) == [
        'These columns are left out, as the task keeps them private: "remark".'
    ]


def test_annotators_of_spans_get_one_pseudonym_each(folder):
    votes = {"Real Name": [[12, 17]], "annotator_2": []}
    rows = [row | {"annotations": votes} for row in answers()]
    competition = load({"en-val.jsonl": rows}, open=True)
    offer(competition, ["val"])
    unpacked(competition, folder)
    first, second = (row["annotations"] for row in rows_in(folder / "data/val.en.jsonl"))
    assert first == second
    assert list(first.values()) == list(votes.values())
    assert all(name.startswith("annotator_") for name in first)
    assert "annotator_2" in first


def test_annotators_of_words_are_not_named_in_columns(folder):
    rows = [
        row | {"extrinsic_hallucinations-realname": row["extrinsic_hallucinations"]}
        for row in summaries()
    ]
    competition = load({"val.news.jsonl": rows}, open=True)
    offer(competition, ["val"])
    unpacked(competition, folder)
    assert "extrinsic_hallucinations-annotator_" in (folder / "data/val.news.jsonl").read_text()
    assert not [p for p in folder.rglob("*.*") if b"realname" in p.read_bytes()]


def test_it_has_the_images_of_its_released_splits_and_no_others(folder):
    val, test = images.described("kite.png"), images.described("hidden.webp", first_id=9)
    competition = load({images.VAL: val, images.TEST: test})
    images.add(competition, zipped(images.ARCHIVE))
    offer(competition)
    content = unpacked(competition, folder)
    assert {p.name: p.read_bytes() for p in (folder / "images").iterdir()} == {
        "kite.png": images.KITE
    }
    assert split_names(imported(content, folder)) == ["val.en"]


def test_it_needs_an_account_until_the_organizer_says_otherwise(competition, cast):
    configure(terms="Be fair.")
    form = visit(cast.admin, f"{PAGES}organize/content/bundles/")
    assert faulty_fields(form.press("Save", slug="v1", splits="tset", licence="cc0-1.0")) == {
        "splits"
    }
    assert faulty_fields(form.press("Save", slug="v1", splits="val", licence="other")) == {
        "licence_text"
    }
    form.press("Save", slug="v1", splits="val, test", licence="cc0-1.0")
    people = (cast.anonymous, cast.outsider, cast.owner)
    assert [each.get(BUNDLE).status_code for each in people] == [404, 404, 200]
    assert BUNDLE not in text(cast.anonymous.get(f"{PAGES}data/"))
    assert "The labels of test are left out" in visit(cast.admin, f"{PAGES}organize/results/")

    [exported] = tomllib.loads(export_file(competition))["bundles"]
    configure(bundles=[exported | {"public": True}])
    assert cast.anonymous.get(BUNDLE).status_code == 200
    assert "val (with labels), test (no labels)" in visit(cast.anonymous, f"{PAGES}data/")
    configure(launched=False)
    assert cast.anonymous.get(BUNDLE).status_code == 404


def test_a_missing_or_empty_bundle_is_refused_with_the_reason():
    competition = load({"en-test.jsonl": answers()})
    with pytest.raises(Refused, match="has no bundle"):
        bundle_named(competition, "")
    offer(competition, ["test"], public=True)
    with pytest.raises(Refused, match='has "v1"'):
        bundle_named(competition, "v2")
    with pytest.raises(Refused, match='none of "test" is released'):
        write_bundle(bundle_named(competition, ""))
    assert Person().get(BUNDLE).status_code == 404


@pytest.mark.parametrize(
    ("first", "second", "shape"),
    [
        (1, 0.5, "float64"),
        (None, "a", "string"),
        ([], [[1, 2]], ListOf(ListOf("int64"))),
        ({"a": 1}, {"a": None}, {"a": "int64"}),
        ({"a": 1}, {"b": 1}, IRREGULAR),
        (1, "1", IRREGULAR),
        (2**70, None, IRREGULAR),
    ],
)
def test_a_columns_type_suits_all_its_values(first, second, shape):
    assert common_shape(shape_of(first), shape_of(second)) == shape
