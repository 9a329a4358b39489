"""Each stack, with a real web server, broker and worker."""

import json
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.end_to_end.conftest import load_example
from tests.examples import SCORES, changed, datapoints, variant
from tests.harness.services import eventually
from tests.harness.site import scored, upload


def write_run(site, number=0):
    path = site.folder / f"run-{number}.json"
    path.write_text(json.dumps(variant(number)))
    return path


def test_real_runs_get_their_official_figures_on_the_boards(any_site, corpus, shroom_2024):
    splits = [*shroom_2024.glob("val.*"), *shroom_2024.glob("test.*")]
    any_site.open_benchmark("shroom", *splits)
    any_site.open()
    cases = [
        case
        for case in json.loads((corpus / "expected-scores.json").read_text())
        if "metrics" in case and case["predictions"].split("/")[-2] in ("a1", "a2", "b1", "b5")
    ]
    teams = {name: any_site.participant("shroom", name) for name in ("a1", "a2", "b1", "b5")}
    for path in dict.fromkeys(corpus / case["predictions"] for case in cases):
        scored(teams[path.parent.name], upload(teams[path.parent.name], "shroom", path))

    def board(phase, track):
        rows = (
            any_site.api().get(f"competitions/shroom/leaderboards/{phase}/{track}").json()["rows"]
        )
        return {row["team"]: row for row in rows}

    assert len(cases) == 9
    for case in cases:
        row = board(*case["gold"].split("/")[1].split(".")[:2])[case["predictions"].split("/")[-2]]
        assert row["metrics"] == pytest.approx(case["metrics"], abs=1e-9)
    aware = board("test", "model-aware")
    assert aware["a1"]["metrics"]["accuracy"] == aware["a2"]["metrics"]["accuracy"]
    assert [(row["rank"], team) for team, row in aware.items()] == [(1, "b1"), (2, "a2"), (3, "a1")]


def test_simultaneous_uploads_are_all_scored_and_odd_text_is_stored(any_site):
    load_example(any_site)
    odd = any_site.folder / "train.model-aware.json"
    odd.write_text(json.dumps(changed(datapoints(), 0, src="a\0\ud800", **{"n\0": [float("nan")]})))
    any_site.json("import", odd, "--competition", "task", "--yes")
    any_site.open()
    client = any_site.participant("task", "owls")
    runs = [write_run(any_site, number) for number in range(30)]
    with ThreadPoolExecutor(10) as pool:
        submissions = list(pool.map(lambda run: scored(client, upload(client, "task", run)), runs))
    assert [each["entries"][0]["metrics"] for each in submissions] == [pytest.approx(SCORES)] * 30
    assert (
        client.get("competitions/task/data/train/model-aware").json()[0]["src"] == "a\ufffd\ufffd"
    )
    assert "Traceback" not in any_site.log


def test_twenty_simultaneous_uploads_against_a_quota_of_three_store_three(any_site):
    load_example(any_site)
    rules = any_site.folder / "task.toml"
    rules.write_text('slug = "task"\n[[phases]]\nslug = "test"\ntotal_quota = 3')
    any_site.json("apply", rules, "--yes")
    assert "total_quota = 3" in any_site.run("export", "--competition", "task").stdout
    any_site.open()

    def at_once(team, runs):
        client, start = any_site.participant("task", team), threading.Barrier(len(runs))

        def send(run):
            start.wait()
            return upload(client, "task", run)

        with ThreadPoolExecutor(len(runs)) as pool:
            return list(pool.map(send, runs))

    replies = at_once("owls", [write_run(any_site, number) for number in range(20)])
    assert Counter(reply.status_code for reply in replies) == {201: 3, 429: 17}
    repeats = at_once("rooks", [write_run(any_site)] * 20)
    assert {reply.json()["id"] for reply in repeats} == {4}


def test_serve_restarts_a_dead_worker_and_leaves_no_process_behind(site):
    load_example(site)
    supervisor = psutil.Process(site.serve().pid)
    client = site.participant("task", "owls")
    [worker] = [child for child in supervisor.children() if child.name() == "shroom scoring"]
    for process in [*worker.children(), worker]:
        process.kill()
    assert scored(client, upload(client, "task", write_run(site)))["status"] == "scored"

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    family = supervisor.children(recursive=True)
    supervisor.send_signal(signal.SIGKILL if psutil.LINUX else signal.SIGTERM)
    eventually(lambda: not any(map(alive, family)))
