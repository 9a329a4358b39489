"""A task's own metric on a site: who may add it, how it runs, and where its code goes."""

import io
import tomllib
import zipfile
from dataclasses import replace

import pytest
import tomli_w

import shroom_scoring as shroom
from shroom_platform.boards import own_metrics
from shroom_platform.boards.models import MetricRun, Rescoring
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.organizing.competition_file import apply_file, export_file, plan_file
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.metrics import plan_metrics, plan_own_metric
from shroom_platform.organizing.results import publishing_obstacles
from shroom_platform.submissions.models import Score
from shroom_scoring.tasks import read_task
from tests.metric_examples import CODE, TASK, answers, doing, guesses, with_code
from tests.platform.boards.test_changing_metrics import rescore
from tests.platform.elements import texts
from tests.platform.helpers import API, PAGES, Person, configure, file, load, plan, text
from tests.platform.web.test_kinds import member

TASK_PAGE, BOARD = f"{PAGES}organize/task/", f"{PAGES}leaderboards/val/main/"


def host(task=None, **settings):
    configure(title="Own", task=task or with_code(), **settings)
    return load({"val.json": answers()}, open=True)


def stored():
    return Competition.objects.get(slug="task")


def take_turn():
    """Do what a worker does for one message, and return whether a run was waiting."""
    if run := MetricRun.objects.filter(state=State.WAITING).last():
        own_metrics.run_next(run.pk)
    return bool(run)


def run_metrics():
    while take_turn():
        pass


def reread(person, submission):
    return person.json(f"/api/v1/submissions/{submission['id']}")


def warned(submission):
    return {each["code"]: each["message"] for each in submission["warnings"]}


def open_pages(person, submission):
    pages = [BOARD + page for page in ("", "compare/", "pairs/", "insights/")]
    own = f"/submissions/{submission['id']}/"
    for address in (*pages, f"{BOARD[:-1]}.csv", TASK_PAGE, own, f"{own}analysis/"):
        assert person.get(address).status_code == 200, address


@pytest.mark.slow
def test_other_metrics_come_first_then_its_scores_and_then_its_intervals():
    competition = host()
    owner, rival, admin = member(competition), member(competition, "rival"), Person("a", admin=True)
    first, second = owner.scored(guesses(28)), rival.scored(guesses(36))
    assert first["entries"][0]["metrics"] == {"by_question": None, "accuracy": 0.7}
    assert (first["status"], list(warned(first))) == ("scoring", ["pending"])
    open_pages(admin, first)

    take_turn()
    take_turn()
    assert [row["metrics"]["by_question"] for row in owner.board("val", "main")] == [0.9, 0.7]
    assert [row["rank_range"] for row in owner.board("val", "main")] == [None, None]
    second = reread(rival, second)
    assert (second["status"], list(warned(second))) == ("scored", ["interval-pending"])
    open_pages(admin, first)

    run_metrics()
    assert all(row["rank_range"] for row in owner.board("val", "main"))
    first = reread(owner, first)
    [entry] = first["entries"]
    assert warned(first) == {}
    assert entry["intervals"]["by_question"] == pytest.approx(entry["intervals"]["accuracy"])
    assert competition.task.own_metrics["by_question"].digest in entry["signature"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("raise KeyError('SECRET')", "KeyError"),
        ("time.sleep(600)", "over 1 seconds"),
        ("bytearray(2 * 10**9)", "MemoryError"),
        ("os._exit(0)", "ended"),
    ],
)
def test_one_that_fails_hangs_or_eats_memory_is_only_undefined(settings, statement, reason):
    settings.LIMITS = replace(settings.LIMITS, metric_seconds=1 if "sleep" in statement else 30)
    owner, admin = member(host(with_code(doing(statement)))), Person("a", admin=True)
    sent = owner.scored(guesses())
    run_metrics()
    sent = reread(owner, sent)
    assert sent["status"] == "scored"
    assert sent["entries"][0]["metrics"] == {"by_question": None, "accuracy": 0.7}
    assert reason in warned(sent)["undefined"]
    assert "SECRET" not in str(sent) + text(owner.get(f"/submissions/{sent['id']}/"))
    assert ("SECRET" in str(texts(admin.get(TASK_PAGE), ".failure"))) == ("SECRET" in statement)
    open_pages(admin, sent)


@pytest.mark.slow
def test_a_slow_one_says_why_it_has_no_interval_and_none_sees_the_sites_settings(
    settings, monkeypatch
):
    monkeypatch.setenv("SHROOM_PLANTED", "1")
    settings.LIMITS = replace(settings.LIMITS, interval_seconds=5)
    code = doing("time.sleep(0.02); assert 'SHROOM_PLANTED' not in os.environ")
    owner = member(host(with_code(code)))
    sent = owner.scored(guesses())
    run_metrics()
    sent = reread(owner, sent)
    assert (sent["entries"][0]["metrics"]["by_question"], list(warned(sent))) == (
        1,
        ["no-interval"],
    )


def test_a_competition_keeps_only_one_worker_busy_and_is_not_published_meanwhile():
    competition = host()
    for name in ("owner", "rival"):
        member(competition, name).scored(guesses())
    first, second = MetricRun.objects.order_by("pk")
    lifecycle.claim(MetricRun, first.pk)
    own_metrics.run_next(second.pk)
    assert MetricRun.objects.get(pk=second.pk).state == State.WAITING
    configure(phases=[{"slug": "val", "opens": "2020-01-01 UTC", "closes": "2021-01-01 UTC"}])
    assert publishing_obstacles(stored().phases.get())
    MetricRun.objects.update(state=State.DONE)
    assert not publishing_obstacles(stored().phases.get())


@pytest.mark.slow
def test_each_part_of_a_divided_phase_gets_it():
    configure(title="Own", task=with_code())
    competition = load({"test.json": answers()}, open=True)
    configure(phases=[{"slug": "test", "opens": "2020-01-01 UTC", "public_share": 0.5}])
    member(competition).scored(guesses())
    rescore()
    for _ in range(3):
        take_turn()
    score = Score.objects.get()
    parts = [score.metrics, *(part["metrics"] for part in score.other_parts.values())]
    assert [part["by_question"] for part in parts] == pytest.approx([p["accuracy"] for p in parts])
    assert len(parts) == 3


def competition_file(task):
    return NamedFile(
        "c.toml", tomli_w.dumps({"slug": "task", "title": "Own", "task": task}).encode()
    )


@pytest.mark.parametrize("has_one", [False, True])
def test_an_organizer_who_is_no_admin_cannot_add_change_or_drop_one(has_one):
    plain = {key: value for key, value in TASK.items() if key not in ("metric", "metrics")}
    competition, organizer = host(with_code() if has_one else plain), Person("organizer")
    competition.organizers.add(organizer.user)
    before, by, other = competition.task, organizer.user, with_code(doing("pass"))
    metric = read_task(other).own_metrics["by_question"]
    for attempt in (
        lambda: plan_file(competition_file(other), by),
        lambda: plan_file(competition_file(plain if has_one else TASK), by),
        lambda: plan_import(plan({"trial.json": answers()}, task=read_task(other)), by),
        lambda: plan_own_metric(stored(), "by_question", metric, by),
    ):
        with pytest.raises(shroom.Refused) as refused:
            attempt().apply(yes=True)
        assert [problem.code for problem in refused.value.problems] == ["admin-only"]
    code = file(doing("pass").encode(), "mine.py")
    organizer.act(TASK_PAGE, "own-metric", file=code, function="by_question")
    assert stored().task == before


def test_an_organizer_can_send_the_same_task_again_and_reorder_its_metrics():
    competition, organizer = host(), Person("organizer")
    competition.organizers.add(organizer.user)
    apply_file(NamedFile("c.toml", export_file(competition).encode()), organizer.user)
    apply_file(competition_file(TASK), organizer.user)
    plan_import(plan({"trial.json": answers()}, task=read_task(TASK)), organizer.user).apply(
        yes=True
    )
    plan_metrics(stored(), ["accuracy", "by_question"], organizer.user).apply(yes=True)
    assert stored().task.own_metrics["by_question"].code == CODE


def test_an_admin_adds_the_file_that_an_uploaded_task_lacked_and_can_remove_it():
    owner, admin = member(host(TASK)), Person("a", admin=True)
    sent = owner.scored(guesses())
    assert (sent["status"], list(warned(sent))) == ("scored", ["undefined"])
    admin.act(TASK_PAGE, "own-metric", file=file(CODE.encode(), "mine.py"), function="by_question")
    metric = stored().task.own_metrics["by_question"]
    assert metric.code == CODE
    assert {event.who for event in stored().events.filter(text__contains=metric.digest)} == {"a"}
    assert Rescoring.objects.count() == 1
    rescore()
    assert MetricRun.objects.get().digest == metric.digest
    admin.act(TASK_PAGE, "remove-metric", metric="by_question")
    assert (stored().task.own_metrics, stored().task.metrics) == ({}, ("accuracy",))
    rescore()
    assert (reread(owner, sent)["status"], MetricRun.objects.count()) == ("scored", 0)


def test_its_file_goes_from_a_folder_to_the_export_the_kit_and_the_bundle(tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    apply_file(competition_file(TASK), None, folder=tmp_path)
    owner = member(load({"val.json": answers()}, open=True))
    configure(bundles=[{"slug": "v1", "splits": ["val"], "licence": "cc-by-4.0"}])
    assert tomllib.loads(export_file(stored()))["task"]["metric"]["by_question"]["code"] == CODE
    for address in (f"{API}kit", f"{PAGES}data/v1.zip"):
        folder = tmp_path / address.rpartition("/")[2]
        zipfile.ZipFile(io.BytesIO(b"".join(owner.get(address)))).extractall(folder)
        [task] = folder.rglob("task.toml")
        assert read_task(task).own_metrics["by_question"].code == CODE
        assert (task.parent / "mine.py").read_text() == CODE
