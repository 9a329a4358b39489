import re

import pytest

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Item, Split, SplitVersion
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.submissions.models import Score
from shroom_scoring import Refused
from tests.examples import IDS, SCORES, YES, changed, codes, datapoints, predictions, without
from tests.platform.helpers import API, PAGES, Person, file, load, plan, run_jobs
from tests.platform.web.browsing import visit

NAME = "test.model-aware.json"
INPUTS = without(datapoints(model="org/maker", src="Corrected"), "labels")


def stored(slug="test", track="model-aware"):
    return dataset_for(OPERATOR, Split.objects.get(slug=slug, track__slug=track))


def test_hidden_gold_gets_a_draft_phase_until_it_is_opened():
    files = {
        NAME: datapoints(),
        "val.model-aware.json": datapoints(),
        "train.model-aware.json": INPUTS,
    }
    phases = load(files).phases
    assert {phase.slug: phase.state for phase in phases.all()} == {"val": "open", "test": "draft"}
    assert [split["split"] for split in Person().json(API[:-1])["splits"]] == ["train", "val"]
    load(files, open=True)
    assert phases.get(slug="test").state == "open"


def test_the_same_file_again_changes_nothing():
    load({NAME: INPUTS})
    load({NAME: datapoints()})
    for content in (INPUTS, datapoints(), datapoints()[::-1]):
        assert not plan({NAME: content}).changes_anything
        load({NAME: content})
    assert SplitVersion.objects.count() == 2


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("gold", [datapoints(), without(datapoints(), "src", "tgt", "hyp", "task")])
def test_inputs_and_gold_join_by_id_in_either_order(gold, step):
    for content in [INPUTS, gold[::-1]][::step]:
        load({NAME: content})
    item = next(item for item in stored().items if item.key == "42")
    row = stored().kind.export(item.inputs, item.gold)
    assert (row["src"], row["model"], row["label"]) == ("Corrected", "org/maker", YES)


def test_differing_texts_and_missing_checkpoints_get_warnings():
    assert codes(plan({NAME: datapoints()}, public_share=1).warnings) == ["no-checkpoints"]
    load({NAME: datapoints()})
    [warning] = plan({NAME: INPUTS}).warnings
    assert (warning.code, warning.count) == ("texts-differ", 6)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"val.model-aware.json": datapoints(), NAME: changed(datapoints(), 2, ref="?")}, "row 3"),
        ({NAME: datapoints()[:5]}, "lacks (1): id 42"),
        ({NAME: datapoints([*IDS[:5], 9])}, "doesn't have (1): id 9"),
        ({NAME: datapoints(None)}, "Only one of"),
        ({"data.json": datapoints()}, "Use --split"),
        ({"test.json": datapoints()}, "Use --track"),
        ({NAME: [{"text": "a"}]}, 'it has no field "hyp", only "text"'),
    ],
)
def test_a_bad_file_names_its_fault_and_changes_nothing(files, words):
    load({NAME: INPUTS})
    with pytest.raises(Refused, match=re.escape(words)):
        load(files)
    assert (Split.objects.count(), Item.objects.count()) == (1, 6)


def test_predictions_or_shifted_ids_do_not_overwrite_the_gold():
    load({NAME: datapoints()})
    for content, words in (
        (predictions(), "predictions file"),
        (datapoints(IDS[::-1]), "outputs differ"),
    ):
        with pytest.raises(Refused, match=words):
            load({NAME: content})


def test_a_typo_can_be_corrected_in_a_split_that_has_no_ids(cast):
    keys = list(stored("val", "model-agnostic").positions)
    files = {"val.model-agnostic.json": changed(datapoints(None, [0, 1, 4, 5]), 1, hyp="Mended")}
    load(files, replace=True)
    run_jobs()
    assert stored("val", "model-agnostic").items[1].inputs["hyp"] == "Mended"
    assert list(stored("val", "model-agnostic").positions) == keys
    assert not plan(files).changes_anything


def test_a_track_may_be_given_by_its_short_name():
    assert plan({"test.json": INPUTS}, track="aware").splits[0].track == "model-aware"
    assert codes(plan({NAME: INPUTS}, track="other").warnings) == [
        "other-track",
        "hidden-checkpoints",
    ]


def test_a_plan_is_not_applied_over_someone_elses_import():
    load({NAME: INPUTS})
    late = plan({"val.model-aware.json": datapoints(), NAME: datapoints()})
    load({NAME: changed(INPUTS, 0, hyp="New")})
    with pytest.raises(Refused, match="meanwhile"):
        plan_import(late).apply()
    assert Split.objects.count() == 1


def test_new_gold_rescores_its_own_track_and_keeps_old_scores(cast):
    cast.owner.scored(predictions())
    load({NAME: datapoints(IDS, [0, 2, 1, 2, 5, 4])})
    assert cast.owner.board() == []
    run_jobs()
    assert cast.owner.board()[0]["metrics"]["accuracy"] == 1
    assert [score.metrics["accuracy"] for score in Score.objects.order_by("pk")] == [5 / 6, 1]


def test_when_datapoints_are_dropped_uploads_are_scored_on_the_rest(cast):
    cast.owner.scored(predictions())
    load({NAME: datapoints()[:3]}, replace=True)
    run_jobs()
    assert cast.owner.board()[0]["metrics"] == {"accuracy": 1, "spearman": 0.5}


def test_an_upload_waits_for_its_gold(cast):
    load({NAME: INPUTS}, replace=True)
    waiting = cast.owner.scored(predictions())
    assert (waiting["status"], waiting["entries"][0]["metrics"]) == ("received", None)
    load({NAME: datapoints()})
    run_jobs()
    assert cast.owner.board()[0]["metrics"] == pytest.approx(SCORES)


def test_the_page_saves_only_what_its_preview_showed():
    admin = Person("admin", admin=True)

    def preview():
        sent = file(datapoints(), NAME)
        page = visit(admin, "/import/").press("Preview", file=sent, competition="task")
        assert "Hallucination: 3 (50%)" in page
        return page

    stale = preview()
    assert not Competition.objects.exists()
    load({NAME: INPUTS})
    assert 'data-code="changed"' in stale.press("Save").html
    assert preview().press("Save").address == PAGES + "data/"
    assert stored().has_gold


def test_the_four_official_zips_import_as_they_are(shroom_2024):
    load({path.name: path.read_bytes() for path in (shroom_2024 / "releases").iterdir()})
    assert {str(s): (s.version.item_count, s.version.has_gold) for s in Split.objects.all()} == {
        "trial.model-agnostic": (80, True),
        "trial.model-aware": (80, True),
        "train.model-agnostic": (30_000, False),
        "train.model-aware": (30_000, False),
        "val.model-agnostic": (499, True),
        "val.model-aware": (501, True),
        "test.model-agnostic": (1_500, False),
        "test.model-aware": (1_500, False),
    }


@pytest.mark.parametrize("step", [1, -1])
def test_the_real_corrected_inputs_and_gold_join_in_either_order(shroom_2024, step):
    first, second = [shroom_2024 / "unlabelled" / NAME, shroom_2024 / NAME][::step]
    load({NAME: first.read_bytes()})
    joined = plan({NAME: second.read_bytes()})
    assert [(warning.code, warning.count) for warning in joined.warnings] == [("texts-differ", 562)]
    plan_import(joined).apply()
    items = stored().items
    rows = [joined.kind.export(item.inputs, item.gold) for item in items]
    assert sum(bool(row["model"]) and len(row["labels"]) == 5 for row in rows) == 1_500
    assert items[0].inputs["src"].endswith("What is the meaning of nutso ?")
