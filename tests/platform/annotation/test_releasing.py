import json
from collections import Counter

import pytest

from shroom_platform.datasets.models import Split
from shroom_platform.teams.membership import ensure_team, join_team
from tests.examples import P
from tests.platform.annotation.annotating import ORGANIZE, Organizer, logged, project, votes
from tests.platform.elements import faulty_fields, shown_codes
from tests.platform.helpers import API, PAGES, Person, load, plan, run_jobs, set_rules, text
from tests.pools import answers, articles, outputs

AGNOSTIC, AWARE = "model-agnostic", "model-aware"


def number(row):
    return int(row["hyp"].split()[1].rstrip(":"))


def voted(pool, size, **fields):
    organizer = Organizer(pool).select(size=size, **fields)
    items = organizer.table("items")
    rows = [v for i in items for v in votes({i["item"]: int(i["item"]) % 6}, track=i["track"])]
    assert organizer.import_votes(rows).status_code == 200
    return organizer


@pytest.fixture
def organizer():
    return voted({"pool.model-aware.json": outputs(100, note="private")}, 80)


def test_a_release_has_the_chosen_shares_and_overlap_and_the_rest_as_train(organizer):
    assert organizer.release(overlap_percent=50).shared_items == 20
    files = organizer.export(gold="true")
    splits = {name[:-5]: rows for name, rows in files.items() if name.endswith(".json")}
    assert {name: len(rows) for name, rows in splits.items()} == {
        f"{split}.{track}": size
        for split, size in (("train", 20), ("val", 10), ("test", 40))
        for track in (AGNOSTIC, AWARE)
    }
    numbers = {name: {number(row) for row in rows} for name, rows in splits.items()}
    assert len(numbers[f"test.{AGNOSTIC}"] & numbers[f"test.{AWARE}"]) == 20
    selected = {int(row["item"]) for row in organizer.table("items")}
    assert numbers[f"train.{AWARE}"] == set(range(100)) - selected
    rows = [row for rows in splits.values() for row in rows]
    assert len({row["id"] for row in rows}) == len(rows)
    assert all(row[P] == number(row) % 6 / 5 for row in rows if "label" in row)
    assert all(("model" in row) == name.endswith(AWARE) for name in splits for row in splits[name])
    assert len(files["targets.jsonl"].splitlines()) == 100
    assert "private" not in str(splits)
    assert "simulated" not in str(files)
    origins = {int(row["id"]): int(row["item"]) for row in organizer.table("ids")}
    assert origins == {row["id"]: number(row) for row in rows if "label" in row}


def test_participants_get_val_train_and_the_files_but_not_the_pool_or_test(organizer):
    organizer.release(licence="cc-by-sa-4.0", credit="The <Task> team", about="From *our* models.")
    player = Person("player")
    assert "label" in player.json(f"{API}data/val/{AWARE}")[0]
    assert "label" not in player.json(f"{API}data/train/{AWARE}")[0]
    for split in ("pool", "test"):
        assert player.get(f"{API}data/{split}/{AWARE}").status_code == 404
    competition = project().competition
    assert [phase.slug for phase in competition.phases.all()] == ["val", "test"]
    files = {
        a.name: text(player.get(f"{PAGES}files/{a.pk}")) for a in competition.attachments.all()
    }
    assert json.loads(files["targets.jsonl"].splitlines()[0])["tgt"].startswith("Target 0")
    assert "CC BY-SA 4.0" in files["dataset-licence.txt"]
    card = files["dataset-card.md"]
    for words in ("license: cc-by-sa-4.0", "| test | model-aware | 30 |", "&lt;Task&gt;", "*our*"):
        assert words in card
    assert not project().is_open


def test_either_spelling_of_the_export_imports_as_the_same_data(organizer):
    organizer.release()
    assert "label" not in organizer.export()[f"test.{AWARE}.json"][0]
    assert "ckpt" in organizer.export(spelling="proposal")[f"test.{AWARE}.json"][0]
    for spelling in ("release", "proposal"):
        archive = organizer.get(ORGANIZE + "dataset.zip", {"spelling": spelling, "gold": "true"})
        outcomes = [each.outcome for each in plan({"dataset.zip": b"".join(archive)}).splits]
        assert outcomes == ["unchanged"] * 6
    assert logged("download").count("Exported the dataset with hidden gold.") == 2


def test_every_download_is_logged(organizer):
    organizer.release()
    earlier = len(logged("download"))
    for name in ("items.csv", "votes.csv", "ids.csv", "dataset.zip", "quality/", "quality/"):
        assert organizer.get(ORGANIZE + name).status_code == 200
    assert logged("download")[earlier:] == [
        "Downloaded the items to annotate.",
        "Downloaded the annotators' votes.",
        "Downloaded the table of released ids.",
        "Exported the dataset without hidden gold.",
        "Read the annotators' votes.",
    ]


def test_non_fluent_and_unfinished_items_are_left_out():
    organizer = Organizer({"pool.model-aware.json": outputs(10)}).select()
    organizer.import_votes(votes(dict.fromkeys(range(7), 1)) + votes({7: 0}, people=4))
    organizer.import_votes(votes({8: 0}, fluent=0) + votes({9: 3}, people=6))
    default = organizer.preview().context["contents"]
    assert default.left_out == {
        "Left out, as they still need votes": 2,
        "Left out, as they were voted non-fluent": 1,
    }
    assert len(default.splits.origins) == 7
    organizer.release(keeps_disfluent=True)
    rows = [
        r for n, rows in organizer.export(gold="true").items() if n[-5:] == ".json" for r in rows
    ]
    assert [number(row) for row in rows if row.get("fluent") is False] == [8]


def test_an_output_without_a_checkpoint_never_goes_to_the_model_aware_track():
    unnamed = [row | {"model": ""} for row in outputs(60)[30:]]
    organizer = voted({f"pool.{AWARE}.json": outputs(30), f"pool.{AGNOSTIC}.json": unnamed}, 40)
    organizer.release(overlap_percent=30)
    files = organizer.export()
    assert all(number(r) < 30 for s in ("train", "val", "test") for r in files[f"{s}.{AWARE}.json"])
    assert all(number(row) >= 30 for row in files[f"train.{AGNOSTIC}.json"])


def test_a_copy_of_a_selected_item_stays_out_of_train():
    pool = outputs(20) + [row | {"id": row["id"] + 20} for row in outputs(20)]
    organizer = voted({"pool.model-aware.json": pool}, 12, drops_duplicates=True)
    organizer.release()
    train = Counter(map(number, organizer.export()[f"train.{AWARE}.json"]))
    assert list(train.values()) == [2] * 8


def test_a_pool_named_train_is_replaced_by_its_rest_with_a_warning():
    load({"train.model-aware.json": outputs(20)})
    organizer = voted(None, 12)
    assert organizer.release().cautions == [
        "Participants could get the pool train.model-aware, and with it the test inputs.",
        "This replaces train.model-aware.",
    ]
    assert Split.objects.get(slug="train", track__slug=AWARE).version.item_count == 8


def test_only_what_was_previewed_is_released(organizer):
    digest = organizer.preview().context["plan"].effects.digest
    item = organizer.table("items")[0]["item"]
    organizer.import_votes([{"item": item, "annotator": name, "label": 1} for name in "xy"])
    assert "changed" in shown_codes(organizer.preview(confirmed=digest))
    assert faulty_fields(organizer.preview(licence="other")) == {"licence_text"}
    assert set(Split.objects.values_list("slug", flat=True)) == {"pool"}


def test_too_few_items_are_refused_with_the_cause():
    organizer = Organizer({"pool.model-aware.json": outputs(9)}).select()
    organizer.import_votes(votes({0: 1}))
    assert "a test split: 1. Left out, as they still need votes: 8." in text(organizer.preview())


def test_a_release_can_be_redone_until_someone_has_uploaded(organizer):
    organizer.release()
    assert organizer.preview().context["contents"].cautions == []
    assert "Its labels were public" in " ".join(organizer.release(seed=2).cautions)
    player = Person("player")
    join_team(player.user, ensure_team(project().competition, "Owls"))
    gold = player.json(f"{API}data/val/{AWARE}")
    scored = player.scored(gold, f"val.{AWARE}.json")
    assert scored["entries"][0]["metrics"] == {"accuracy": 1.0, "spearman": 1.0}
    assert shown_codes(organizer.preview(seed=3)) == {"has-entries"}


def test_later_votes_can_update_the_gold_under_the_same_ids(organizer):
    organizer.release(opens_test=True)
    set_rules(public_share=1)
    player = Person("player")
    join_team(player.user, ensure_team(project().competition, "Owls"))
    before = organizer.export(gold="true")[f"test.{AWARE}.json"]
    player.scored(before, f"test.{AWARE}.json")
    clean = next(row for row in before if row[P] == 0)
    organizer.import_votes(votes({number(clean): 5}), replace=True)
    splits = organizer.release(keeps_splits=True, seed=9).importing.splits
    assert [str(s.stored) for s in splits if s.outcome == "updated"] == [f"test.{AWARE}"]
    after = organizer.export(gold="true")[f"test.{AWARE}.json"]
    assert [(a["id"], a["hyp"], a[P]) for a, b in zip(after, before, strict=True) if a != b] == [
        (clean["id"], clean["hyp"], 1.0)
    ]
    run_jobs()
    assert player.board()[0]["metrics"]["accuracy"] == 29 / 30


@pytest.mark.parametrize(
    ("pool", "labels", "gold"),
    [
        (
            {"pool.news.json": articles(8)},
            [
                f"0 0 0 0 {marks} 0 0 0"
                for marks in (
                    "extrinsic intrinsic 0",
                    "extrinsic extrinsic 0",
                    "intrinsic 0 extrinsic",
                )
            ],
            {
                "intrinsic_hallucinations": [[0] * 4, [0, 1, 0, 0, 0, 0]],
                "extrinsic_hallucinations": [[0] * 4, [1, 1, 0, 0, 0, 0]],
            },
        ),
        (
            {"pool.jsonl": answers(4, "EN") + answers(4, "FI")},
            [[[9, 12]], [[9, 17]], []],
            {
                "hard_labels": [[9, 12]],
                "soft_labels": [
                    {"start": 9, "prob": 2 / 3, "end": 12},
                    {"start": 12, "prob": 1 / 3, "end": 17},
                ],
            },
        ),
    ],
)
def test_marked_kinds_keep_their_tracks_and_get_the_majoritys_marks(pool, labels, gold):
    organizer = Organizer(pool).select().set_rules(votes_wanted=3)
    items = organizer.table("items")
    organizer.import_votes(
        [
            i | {"annotator": f"simulated-{n}", "label": v}
            for i in items
            for n, v in enumerate(labels)
        ]
    )
    organizer.release()
    files = organizer.export(gold="true")
    splits = {name: rows for name, rows in files.items() if name.endswith(".json")}
    assert {name.split(".")[1] for name in splits} == {i["track"].split(".")[1] for i in items}
    rows = [row for rows in splits.values() for row in rows]
    assert [{field: row[field] for field in gold} for row in rows] == [gold] * 8
    assert "annotator_2" in str(rows)
    assert "simulated" not in str(files)
    assert {each.outcome for each in plan(splits).splits} == {"unchanged"}
