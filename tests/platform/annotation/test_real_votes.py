"""The votes that the published datasets record, replayed through import and release."""

import json

import pytest

from tests.examples import P
from tests.platform.annotation.annotating import Organizer, project


def released(organizer):
    """Each labelled row, by its id in the pool."""
    organizer.release()
    origins = {int(row["id"]): row["item"] for row in organizer.table("ids")}
    files = organizer.export(gold="true")
    return {origins[r["id"]]: r for name in files if name.endswith(".json") for r in files[name]}


def unlabelled(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return rows, [{k: v for k, v in row.items() if "hallucinations" not in k} for row in rows]


@pytest.mark.parametrize(("track", "kappa"), [("model-agnostic", 0.3694), ("model-aware", 0.3204)])
def test_the_votes_of_2024_give_its_labels_and_shares(shroom_2024, track, kappa):
    name = f"test.{track}.json"
    gold = json.loads((shroom_2024 / name).read_text())
    organizer = Organizer({name: (shroom_2024 / "unlabelled" / name).read_bytes()}).select()
    organizer.import_votes(
        [
            {"item": row["id"], "annotator": f"place-{place}", "label": label}
            for row in gold
            for place, label in enumerate(row["labels"])
        ]
    )
    assert round(organizer.quality()["quality"].fleiss_kappa, 4) == kappa
    rows = released(organizer)
    assert len(rows) == 1_500
    assert {key: (row["label"], row[P]) for key, row in rows.items()} == {
        str(row["id"]): (row["label"], row[P]) for row in gold
    }


def test_the_three_annotators_of_tlhd_give_its_gold(corpus):
    gold, pool = unlabelled(corpus / "cnndm-words/tlhd-cnndm_annotations.jsonl")
    organizer = Organizer({"pool.tlhd.json": pool}).select().set_rules(votes_wanted=3)
    fields = ("intrinsic_hallucinations", "extrinsic_hallucinations")
    organizer.import_votes(
        [
            {"item": row["id"], "annotator": who, **{f: row[f"{f}-{who}"] for f in fields}}
            for row in gold
            for who in ("annotator_0", "annotator_1", "annotator_2")
        ]
    )
    assert {key: [row[f] for f in fields] for key, row in released(organizer).items()} == {
        row["id"]: [row[f] for f in fields] for row in gold
    }


def test_the_papers_selection_finds_the_papers_sentences_among_ordinary_ones(corpus):
    _, picked = unlabelled(corpus / "cnndm-words/tlhd-cnndm_annotations.jsonl")
    _, ordinary = unlabelled(corpus / "cnndm-words/frank_annotations.jsonl")
    organizer = Organizer({"pool.news.json": picked + ordinary})
    organizer.select(size=150, spread_by="most-abstractive")
    found = {row["id"] for row in picked} & set(project().items.values_list("key", flat=True))
    assert len(found) >= 120  # by chance, 21 of the 150 would be among the 1,047 sentences
