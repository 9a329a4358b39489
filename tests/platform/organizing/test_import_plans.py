"""What an import asks before it acts: labels that become public, leaks, and rows that go."""

import io
import random

import pytest

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.images.archives import Source
from shroom_platform.datasets.images.store import images_of, plan_images
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.imports import plans
from shroom_platform.organizing.imports.plans import plan_import
from shroom_scoring import Refused
from shroom_scoring.tasks import read_task
from tests.examples import changed, codes, datapoints, without, zipped
from tests.pictures import described, picture
from tests.platform.elements import numbers
from tests.platform.helpers import Person, configure, load, plan

SETTINGS = {
    "kind": "binary",
    "metrics": ["accuracy"],
    "fields": {"output": "text"},
    "criteria": [{"name": "label"}],
}
TASK = read_task(SETTINGS)
DATA = "/api/v1/competitions/task/data/"


def rows(name="t", count=40, is_sorted=False):
    """Rows with opaque ids, of which half say yes."""
    chance = random.Random(name)
    made = [
        {"id": f"k{chance.getrandbits(32):x}", "text": f"Text {name} {n}.", "label": 2 * n // count}
        for n in range(count)
    ]
    return made if is_sorted else chance.sample(made, count)


def asked(files, task=TASK, **choices):
    return plan(files, task=task, **choices).effects().consequences


def stored(slug="test"):
    return dataset_for(OPERATOR, Split.objects.get(slug=slug))


@pytest.mark.parametrize("name", ["dev", "valid", "validation"])
def test_other_names_of_val_come_with_their_labels_once_that_is_confirmed(name):
    files = {f"my_{name}.json": rows()}
    assert codes(asked(files)) == ["public-labels"]
    assert asked(files, open=True) == asked({"val.json": rows()}) == []
    load(files, task=TASK, open=True)
    assert Person("reader").json(DATA + "val/main") == rows()
    assert not plan(files).changes_anything


def test_a_split_keeps_the_name_dev_if_it_has_a_phase_or_comes_beside_val():
    both = plan({"dev.json": rows("d"), "val.json": rows("v")}, task=TASK).splits
    assert {(each.slug, each.gold) for each in both} == {("dev", "hidden"), ("val", "public")}
    configure(title="Task", phases=[{"slug": "practice", "split": "dev"}])
    [split] = plan({"dev.json": rows()}, task=TASK).splits
    assert (split.slug, split.gold) == ("dev", "hidden")


def test_train_has_no_board_and_comes_with_its_labels_once_that_is_confirmed():
    inputs, labels = {"train.json": without(rows(), "label")}, {"train.json": rows()}
    assert asked(inputs) == []
    load(inputs, task=TASK)
    assert codes(asked(labels)) == ["public-labels"]
    load(labels, open=True)
    assert Person("reader").json(DATA + "train/main") == rows()
    assert not Phase.objects.exists()
    assert not plan(labels).changes_anything


def test_a_track_column_takes_names_in_any_script():
    task = read_task(SETTINGS | {"fields": {"output": "text", "track": "language"}})
    names = ["Français", "中文", "Tiếng Việt", "en"]
    content = [row | {"language": names[n % 4]} for n, row in enumerate(rows())]
    tracks = load({"val.json": content}, task=task).tracks
    assert [track.slug for track in tracks.all()] == ["en", "francais", "tieng-viet", "zhongwen"]
    assert not plan({"val.json": content}).changes_anything


def test_a_hidden_split_that_is_sorted_by_its_labels_is_shuffled_once():
    files = {"test.json": rows(is_sorted=True)}
    importing = plan(files, task=TASK, open=True)
    assert (codes(importing.warnings), importing.effects().consequences) == (
        ["shuffled", "small-part"],
        [],
    )
    load(files, task=TASK, open=True)
    labels = {row["id"]: row["label"] for row in rows()}
    handed_out = [labels[row["id"]] for row in Person("reader").json(DATA + "test/main")]
    assert 6 <= sum(handed_out[:20]) <= 14
    assert not plan(files).changes_anything
    assert not plan(files, replace=True).changes_anything
    assert plan({"val.json": rows("v", is_sorted=True)}).warnings == ()


def test_a_shuffled_split_without_ids_is_scored_in_the_order_of_its_download():
    content = without(rows(is_sorted=True), "id")
    assert codes(asked({"test.json": content})) == ["new-order"]
    load({"test.json": content}, task=TASK, open=True)
    player = Person("player")
    player.post("/competitions/task/team/", {"action": "create", "name": "Owls"})
    labels = {row["text"]: row["label"] for row in content}
    guesses = [{"label": labels[row["text"]]} for row in player.json(DATA + "test/main")]
    assert guesses != without(content, "text")
    assert player.scored(guesses)["entries"][0]["metrics"] == {"accuracy": 1}
    assert not plan({"test.json": content}).changes_anything


def test_an_order_that_shuffling_would_not_hide_needs_confirming():
    numbered = [row | {"id": n} for n, row in enumerate(rows(is_sorted=True))]
    assert codes(asked({"test.json": numbered})) == ["order-leak", "leak"]
    load({"test.json": without(rows(is_sorted=True), "label")}, task=TASK, open=True)
    assert codes(asked({"test.json": rows()})) == ["order-leak"]


def test_a_column_that_a_new_task_makes_public_is_checked_in_the_stored_splits():
    load({"test.json": [row | {"note": "odd" * row["label"]} for row in rows()]}, task=TASK)
    task = read_task(SETTINGS | {"public": ["note"], "optional": ["note"]})
    [leak] = asked({"val.json": rows("v")}, task)
    assert (leak.code, leak.file) == ("leak", "test.main")
    assert configure(task=task.as_dict()).consequences == [leak]


@pytest.mark.parametrize("first", ["val.json", "test.json"])
def test_over_one_test_row_in_20_in_a_public_split_needs_confirming(first):
    files = {"test.json": rows(), "val.json": rows("v") + rows()[:3]}
    assert asked(files | {"val.json": files["val.json"][:-1]}) == []
    load({first: files.pop(first)}, task=TASK)
    [leak] = asked(files)
    assert (leak.code, numbers(leak.text)) == ("overlap", [3, 40])


def test_opening_an_organizers_draft_asks_what_the_open_button_asks():
    files = {"test.json": rows()}
    load(files, task=TASK)
    assert asked(files, open=True) == []
    configure(phases=[{"slug": "evaluation", "split": "test"}])
    assert asked(files) == []
    assert "releases" in codes(asked(files, open=True))


def test_replacing_counts_the_rows_that_go_and_correcting_keeps_them():
    load({"test.json": rows()}, task=TASK)
    mended = changed(changed(rows(), 0, label=1 - rows()[0]["label"]), 1, text="Mended.")
    files = {"test.json": mended[:4]}
    with pytest.raises(Refused, match="--only-given-rows"):
        plan(files)
    [drops] = asked(files, replace=True)
    assert (drops.code, numbers(drops.text)) == ("drops", [36, 40])
    assert codes(plan(files, only_given_rows=True).warnings) == ["gold-differs", "texts-differ"]
    load(files, only_given_rows=True)
    assert [stored().kind.export(each.inputs, each.gold) for each in stored().items] == mended
    with pytest.raises(Refused, match="doesn't have"):
        plan({"test.json": rows("other")[:1]}, only_given_rows=True)


def test_an_import_that_dies_while_it_stores_its_images_opens_nothing(monkeypatch):
    def importing():
        images = plan_images(None, [Source("a", io.BytesIO(zipped({"a.png": picture(1)})))])
        files = {"shroom-vision.test.en.jsonl": described("a.png")}
        return plan_import(plan(files, open=True), images=images)

    def killed(*arguments):
        raise KeyboardInterrupt

    for step in ("store_contents", "save_images"):
        with monkeypatch.context() as patch:
            patch.setattr(plans, step, killed)
            with pytest.raises(KeyboardInterrupt):
                importing().apply()
        assert not Competition.objects.exists()
    importing().apply()
    assert list(images_of(Split.objects.get()).digests) == ["a.png"]


def test_a_preview_and_a_refusal_name_the_built_in_task():
    assert '"shroom-2024"' in plan({"val.model-aware.json": datapoints()}).effects().changes[0]
    with pytest.raises(Refused) as refused:
        plan({"val.model-aware.json": changed(datapoints(), 1, ref="?")})
    assert codes(refused.value.problems) == ["bad-ref", "taken-for"]


@pytest.mark.parametrize(
    "pattern",
    [
        "shroom-2024/*.json",
        "mu-shroom-2025/*.jsonl",
        "shroom-cap-2025/e*.jsonl",
        "visions-form/shroom*",
        "cnndm-words/*",
    ],
)
def test_the_real_files_need_no_confirming_and_keep_their_order(corpus, pattern):
    importing = plan({path.name: path.read_bytes() for path in sorted(corpus.glob(pattern))})
    assert "hidden" in [split.gold for split in importing.splits]
    assert importing.effects().consequences == []
    assert not any(split.is_shuffled for split in importing.splits)
