"""A fitted baseline learns from every track's public val, and from nothing else."""

import json
from collections import deque

import pytest

from shroom_platform.baselines.dispatch import advance_runs
from shroom_platform.baselines.models import Baseline, Chunk, Run
from shroom_platform.baselines.runs import cancel_run
from shroom_platform.datasets import store
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.splits import plan_removing_split
from shroom_worker.runs.chunks import score_chunk
from shroom_worker.transport import protocol, tasks
from tests.platform.baselines.test_baselines import URL, _workers, baselines, work  # noqa: F401
from tests.platform.baselines.test_keeping_up import run
from tests.platform.elements import shown_codes
from tests.platform.helpers import Person, load, text
from tests.worker.detectors.test_self_check import answers
from tests.worker.detectors.test_span_features import dated

pytestmark = pytest.mark.django_db(transaction=True)

WITH_VAL = ["ar", "de", "en", "es", "fi", "fr", "hi", "it", "sv", "zh"]
WITHOUT_VAL = ["ca", "cs", "eu", "fa"]


def load_languages(with_val, without_val):
    files = {f"mushroom.{lang}-val.jsonl": dated(3, lang.upper()) for lang in with_val}
    for lang in (*with_val, *without_val):
        files[f"mushroom.{lang}-tst.jsonl"] = dated(2, lang.upper())
    return load(files)


def test_one_press_fills_all_fourteen_boards_and_reads_no_hidden_gold(monkeypatch):
    admin = Person("admin", admin=True)
    competition = load_languages(WITH_VAL, WITHOUT_VAL)
    competition.phases.filter(split_slug="val").delete()
    Split.objects.filter(slug="val", track__slug="zh").update(gold_is_public=False)
    monkeypatch.setattr(protocol, "PRESENCE_SECONDS", 3_600)  # however long the runs take
    scored = []
    monkeypatch.setattr(
        tasks, "score_chunk", lambda *args, **more: scored.append(1) or score_chunk(*args, **more)
    )
    monkeypatch.setattr(tasks, "_recent", deque(maxlen=0))
    read, version_with_gold = set(), store.version_with_gold

    def noted(version, kind):
        read.add((version.split.track.slug, version.split.slug))
        return version_with_gold(version, kind)

    with monkeypatch.context() as patch:
        patch.setattr(store, "version_with_gold", noted)
        patch.setattr("tests.platform.baselines.test_baselines.run_jobs", lambda: None)
        run(admin, "span-features")
    work("cpu")  # only now are the predictions scored, which does read the hidden gold

    assert set(Run.objects.values_list("state", "error")) == {("done", "")}
    assert len(scored) == 14 + 9  # each test split, and each public val once for all the runs
    assert read == {(lang, "val") for lang in WITH_VAL if lang != "zh"}
    assert "_labels" not in json.dumps([chunk.message() for chunk in Chunk.objects.all()])
    for lang in (*WITH_VAL, *WITHOUT_VAL):
        assert baselines(admin, lang)["span-features"]["metrics"]["iou"] == 1
    assert len({baseline.signature for baseline in Baseline.objects.all()}) == 1


def test_a_run_that_waits_for_a_cancelled_runs_features_computes_them_itself():
    admin = Person("admin", admin=True)
    load_languages(["en"], ["ca"])
    admin.post(URL, {"detectors": "span-features"})
    sharing = Chunk.objects.filter(version__split__slug="val")
    assert sorted(each.state for each in sharing) == ["held", "waiting"]
    waiting, held = sharing.get(state="waiting").run, sharing.get(state="held").run
    cancel_run(waiting, admin.user)
    advance_runs()
    work("cpu")
    assert "span-features" in baselines(admin, held.track.slug)


def test_without_any_public_val_it_isnt_started():
    load_languages([], ["ca"])
    page = text(Person("admin", admin=True).post(URL, {"detectors": "span-features"}, follow=True))
    assert shown_codes(page) == {"no-fit"}


def test_a_split_that_another_track_was_fitted_on_can_be_removed():
    admin = Person("admin", admin=True)
    load_languages(["en"], ["ca"]).phases.filter(split_slug="val").delete()
    run(admin, "span-features")
    plan_removing_split(Split.objects.get(slug="val"), admin.user).apply(yes=True)
    assert [each.fits() for each in Run.objects.all()] == [[], []]
    assert "span-features" in baselines(admin, "ca")


def test_a_baseline_gets_the_logits_of_a_public_column_and_no_private_one():
    admin = Person("admin", admin=True)
    val, test = answers(range(40), "one", 1), answers(range(40, 50), "one", 1)
    private = [{"my_output_logits": [7, 7], **row} for row in test]
    load({"en_valid_data.jsonl": val, "en_test_data.jsonl": private})
    run(admin, "self-check")
    assert baselines(admin, "en")["self-check"]["metrics"]["factual_macro_f1"] == 1
    assert "[7, 7]" not in json.dumps([chunk.message() for chunk in Chunk.objects.all()])
