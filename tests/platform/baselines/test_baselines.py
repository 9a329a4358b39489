"""Runs, with the real messages passed by hand. The end-to-end tests use real workers."""

import json
from datetime import timedelta
from queue import Empty

import pytest
from django.utils import timezone

from shroom_platform.audit.models import Event
from shroom_platform.baselines import dispatch
from shroom_platform.baselines.models import Baseline, Chunk, Run, Worker
from shroom_platform.baselines.results import finish_run
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.sweeper import sweep
from shroom_worker.detectors.registry import detector_named
from shroom_worker.models.faults import PassingFault
from shroom_worker.runs.chunks import score_chunk
from shroom_worker.transport import protocol, tasks
from shroom_worker.transport.app import app
from shroom_worker.transport.tasks import score_assignment
from tests.examples import SCORES, datapoints, predictions
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import PAGES, file, load, run_jobs, text
from tests.worker.rivals import SOURCES, train, word_rows, write_rows

URL = PAGES + "baselines/"

pytestmark = pytest.mark.django_db(transaction=True)


def take(queue):
    """The waiting messages, as task names and arguments."""
    messages = []
    with app.connection_for_read() as connection:
        inbox = connection.SimpleQueue(queue, no_ack=True)
        try:
            while message := inbox.get_nowait():
                messages.append((message.headers["task"], message.payload[0]))
        except Empty:
            pass
    return messages


def work(*queues):
    handlers = {
        protocol.SCORE_CHUNK: score_assignment,
        protocol.REPORT: dispatch.apply_report,
        Run.task_name: lambda pk: (lifecycle.run(Run, pk, finish_run), dispatch.advance_runs()),
    }
    while messages := [message for queue in queues for message in take(queue)]:
        for name, arguments in messages:
            handlers[name](*arguments)
    run_jobs()


@pytest.fixture(autouse=True)
def _workers(transactional_db):
    for queue in ("cpu", "gpu"):
        take(queue)
        dispatch.record_worker(queue, queue)


@pytest.fixture
def start(cast, tiny):
    def start(*names, **fields):
        mapped = {f"checkpoint-{task}": tiny("t5") for task in ("DM", "MT", "PG", "TS", "Sum")}
        return text(cast.admin.post(URL, {"detectors": names, **mapped, **fields}, follow=True))

    return start


def baselines(person, track="model-aware"):
    return {row["team"]: row for row in person.board(track=track) if row["baseline"]}


def logged():
    return [(e.who, e.what) for e in Event.objects.filter(topic="results").order_by("pk")]


def test_starting_cancelling_and_resuming_are_logged_when_they_change_something(cast, start):
    start("seq-logprob")
    start("seq-logprob")
    switch = f"{URL}runs/{Run.objects.get().pk}/"
    for fields in ({}, {}, {"resume": ""}, {"resume": ""}):
        cast.admin.post(switch, fields)
    assert logged() == [
        ("admin", "Started baselines: seq-logprob on model-aware."),
        ("admin", "Cancelled the run of seq-logprob on model-aware."),
        ("admin", "Resumed the run of seq-logprob on model-aware."),
    ]


def test_one_press_fills_every_board_and_checkpoints_stay_on_the_aware_track(cast, start):
    cast.owner.scored(predictions())
    start("majority", "chrf", "seq-logprob", "attn-to-eos")
    work("cpu", "gpu")
    aware = baselines(cast.anonymous)
    assert {name: (row["rank"], row["proxy"]) for name, row in aware.items()} == {
        "majority": (None, False),
        "chrf": (None, False),
        "seq-logprob": (None, True),
        "attn-to-eos": (None, True),
    }
    assert set(baselines(cast.anonymous, "model-agnostic")) == {"majority", "chrf"}
    assert len(cast.anonymous.board("val")) == 4
    assert [row["rank"] for row in cast.owner.board() if not row["baseline"]] == [1]
    assert Chunk.objects.filter(queue="gpu").count() == 2  # one pass for each split


def test_a_baselines_page_has_its_method_and_its_file_follows_the_gold(cast, start):
    start("chrf")
    work("cpu")
    on = {b.submission.entries.get().split.slug: b for b in Baseline.objects.all()}
    page = text(cast.anonymous.get(on["val"].get_absolute_url()))
    assert all(
        words in page
        for words in ("chrF2", "cross-validation", "chrf:1|calibration:threshold|fit:")
    )
    for split, expected in (("val", 200), ("test", 404)):
        entry = on[split].submission.entries.get()
        datapoint = f"{PAGES}data/{split}/{entry.split.track}/1/?system={entry.pk}"
        for url in (f"/baselines/{on[split].pk}/file", datapoint):
            assert (cast.owner.get(url).status_code, cast.admin.get(url).status_code) == (
                expected,
                200,
            )
        assert cast.owner.get(f"/submissions/{entry.submission_id}/file").status_code == 404


def test_hidden_gold_is_never_fitted_on_or_sent_to_a_worker(cast):
    load({"test.model-aware.json": datapoints(model="org/maker", note="private")}, "blind")
    page = text(
        cast.admin.post(
            "/competitions/blind/baselines/", {"detectors": ["majority", "nli"]}, follow=True
        )
    )
    assert "no-fit" in shown_codes(page)
    [(_, [assignment])] = take("gpu")
    assert Run.objects.get().fit is None
    assert "Output 3" in json.dumps(assignment)
    assert not any(word in json.dumps(assignment) for word in ("Hallucination", "label", "private"))


def test_without_a_worker_nothing_is_published_and_the_page_gives_the_command(start):
    Worker.objects.filter(queue="gpu").delete()
    assert "shroom worker --queue gpu" in start("seq-logprob")
    assert take("gpu") == []
    assert shown_codes(start("seq-logprob")) == {"running"}


def test_a_small_window_is_published_and_a_cancelled_run_resumes_by_chunk(cast, start, monkeypatch):
    monkeypatch.setattr(detector_named("seq-logprob"), "chunk_size", 2)
    start("seq-logprob")
    first, late = take("gpu")
    score_assignment(*first[1])
    work("cpu")
    switch = f"{URL}runs/{Run.objects.get().pk}/"
    cast.admin.post(switch)
    score_assignment(*late[1])
    work("gpu", "cpu")
    assert (Run.objects.get().state, Chunk.objects.filter(state="done").count()) == ("cancelled", 1)
    cast.admin.post(switch, {"resume": ""})
    work("gpu", "cpu")
    assert list(baselines(cast.owner)) == ["seq-logprob"]
    assert Chunk.objects.get(pk=first[1][0]["chunk"]).attempt == 1


def test_waiting_uses_no_attempt_and_a_silent_workers_result_is_dropped(start):
    start("seq-logprob")
    (_, [assignment]), _ = take("gpu")
    chunk, report = (
        Chunk.objects.filter(pk=assignment["chunk"]),
        (assignment["run"], assignment["chunk"], 1),
    )
    for _ in range(4):
        chunk.update(due_at=timezone.now() - timedelta(seconds=1))
        sweep()
    assert (len(take("gpu")), chunk.get().failures) == (4, 0)
    dispatch.apply_report(*report, protocol.STARTED, None)
    chunk.update(due_at=timezone.now() - timedelta(seconds=1))
    sweep()
    score_assignment(assignment)
    work("cpu")
    assert (chunk.get().state, chunk.get().failures) == ("waiting", 1)
    work("gpu", "cpu")
    assert (chunk.get().state, chunk.get().attempt) == ("done", 2)


def test_a_missing_model_fails_its_run_alone_and_the_ensemble_goes_on_without_it(
    cast, start, tmp_path
):
    load(
        {"val.model-aware.json": datapoints(None, [0, 1, 4, 5] * 5, model="org/maker")},
        replace=True,
    )
    start("chrf", "nli", "ensemble", **{"model-nli": str(tmp_path)})
    work("cpu", "gpu")
    assert set(baselines(cast.owner)) == {"chrf", "ensemble"}
    assert f"load the model {tmp_path}" in text(cast.admin.get(URL))
    assert (
        "Left out, as they didn't finish: nli." in Baseline.objects.filter(name="ensemble")[0].notes
    )


def test_a_checkpoint_that_fails_is_named_and_replaced_and_the_others_work_is_kept(
    cast, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(detector_named("seq-logprob"), "chunk_size", 2)
    rows = datapoints(model=tiny("t5"))
    for row in rows[:3]:
        row["model"] = str(tmp_path)
    load({"test.model-aware.json": rows}, "two")
    url = "/competitions/two/baselines/"
    cast.admin.post(url, {"detectors": ["seq-logprob"]})
    work("gpu", "cpu")
    run = Run.objects.get()
    others = run.chunks.filter(model=tiny("t5")).values_list("pk", "state", "attempt")
    kept = list(others)
    assert (run.state, {state for _, state, _ in kept}) == ("failed", {"done"})
    assert texts(cast.admin.get(url), f"#models-{run.pk}") == [f"Replace {tmp_path} and resume"]

    page = f"{url}runs/{run.pk}/models/"
    [field] = cast.admin.get(page).context["form"].fields
    cast.admin.post(page, {field: str(tmp_path / "wrong")})
    work("gpu", "cpu")
    assert f"load the model {tmp_path}/wrong" in text(cast.admin.get(page))
    cast.admin.post(page, {field: tiny("bart")})
    work("gpu", "cpu")
    baseline = Baseline.objects.get()
    assert (baseline.is_proxy, list(others.all())) == (True, kept)
    assert all(tiny(name) in baseline.signature for name in ("t5", "bart"))
    replaced = f"Replaced {tmp_path} by {tiny('bart')} for seq-logprob on model-aware."
    assert ("admin", replaced) in logged()
    assert "No model of this run has failed" in text(cast.admin.post(page, {field: "x"}))
    assert Run.objects.get().state == "done"


def test_a_chunk_is_tried_again_after_a_fault_that_can_pass(cast, start, monkeypatch):
    faults = [PassingFault("hub", "The hub answered with the status 503.")]

    def flaky(*arguments, **options):
        if faults:
            raise faults.pop()
        return score_chunk(*arguments, **options)

    monkeypatch.setattr(tasks, "score_chunk", flaky)
    start("seq-logprob")
    work("gpu", "cpu")
    sweep()
    work("gpu", "cpu")
    assert sorted(Chunk.objects.values_list("state", "failures")) == [("done", 0), ("done", 1)]
    assert list(baselines(cast.owner)) == ["seq-logprob"]


def test_feqa_and_trained_baselines_run_from_the_page_as_proxies(cast, tiny, tmp_path, parser):
    data = write_rows(tmp_path / "train.jsonl", word_rows(SOURCES[1:]))
    models = {"model-feqa": f"{tiny('t5')},{tiny('reader')}"}
    for name in ("dae", "tagger"):
        train(name, data, tmp_path / name, tiny, "--epochs", 1)
        models[f"model-{name}"] = str(tmp_path / name)
    load({"test.news.json": word_rows(SOURCES[:1])}, "words")
    url, names = "/competitions/words/baselines/", ["dae", "feqa", "tagger"]
    assert "dae" not in cast.admin.get(url).context["run_form"]["detectors"].initial
    assert shown_codes(cast.admin.post(url, {"detectors": "dae"}, follow=True)) == {"no-model"}
    cast.admin.post(url, {"detectors": names, **models})
    work("gpu", "cpu")
    made = Baseline.objects.order_by("name")
    assert [(each.name, each.is_proxy) for each in made] == [(name, True) for name in names]
    assert all(each.submission.entries.get().current_score.metrics["pr_auc"] > 0 for each in made)


def test_an_organizer_uploads_a_named_baseline_and_takes_it_off_again(cast):
    def upload(person, name):
        return person.post(URL + "upload/", {"file": file(predictions(), "a.json"), "system": name})

    assert (upload(cast.owner, "Mine").status_code, upload(cast.admin, "COMET").status_code) == (
        404,
        422,
    )
    page = upload(cast.admin, "Official").url
    run_jobs()
    assert baselines(cast.owner)["Official"]["metrics"] == pytest.approx(SCORES)
    assert cast.owner.post(page + "remove/").status_code == cast.owner.get(URL).status_code == 404
    cast.admin.confirm(page + "remove/")
    assert (baselines(cast.owner), cast.owner.get(page).status_code) == ({}, 404)
    assert logged() == [
        ("admin", "Uploaded the baseline Official."),
        ("admin", "Took the baseline Official off the boards."),
    ]
