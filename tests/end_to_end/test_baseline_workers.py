import json
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.end_to_end.browsing import follow, press, sign_in
from tests.end_to_end.conftest import site_or_skip
from tests.examples import datapoints
from tests.harness import services
from tests.harness.services import eventually
from tests.harness.site import Site

CHUNKS = "print(json.dumps(list(Chunk.objects.values('state', 'failures'))))"
START = (
    "from shroom_platform.baselines.runs import start_runs;"
    "from shroom_worker.runs.choices import RunChoices;"
    "from shroom_worker.detectors.registry import detector_named;"
    "start_runs(Competition.objects.get(), [detector_named('seq-logprob')], RunChoices())"
)

FULL_PRIORITY = str(Path(services.__file__).with_name("full_priority"))

pytestmark = pytest.mark.model


def shell(site, script):
    done = site.run("shell", "-v0", "-c", f"import json; {script}")
    assert done.returncode == 0, done.stderr
    return done.stdout


def load_split(site, checkpoint, size):
    path = site.folder / "val.model-aware.json"
    rows = datapoints(range(size), [number % 6 for number in range(size)], model=checkpoint)
    path.write_text(json.dumps(rows))
    site.json("import", path, "--competition", "task")
    site.launch("task")
    return path


def baseline_rows(site):
    return site.api().get("competitions/task/leaderboards/val/model-aware").json()["rows"]


def test_a_run_outlives_one_of_two_workers_that_have_only_the_broker(tmp_path, tiny):
    with site_or_skip("postgresql", tmp_path, SHROOM_JOB_SECONDS="6", OMP_NUM_THREADS="1") as site:
        split = load_split(site, tiny("bart"), 512)
        site.open(["scoring", "cpu"])
        (tmp_path / "host").mkdir()
        host = Site(
            tmp_path / "host",
            REDIS_URL=site.redis.url,
            OMP_NUM_THREADS="1",
            PYTHONPATH=FULL_PRIORITY,
        )
        try:
            options = ("worker", "--queue", "gpu", "--precision", "fp32")
            doomed = psutil.Process(host.start(*options).pid)
            shell(site, START)
            [child] = eventually(doomed.children)
            eventually(
                lambda: any("libtorch" in each.path for each in child.memory_maps()), pause=0.2
            )
            host.start(*options)
            for process in (doomed, child):  # it imports torch only once it has a chunk
                process.kill()
            [row] = eventually(lambda: baseline_rows(site), 180, pause=0.5)
        finally:
            host.close()
        chunks = json.loads(shell(site, CHUNKS))
        assert [chunk["state"] for chunk in chunks] == ["done"] * 4
        assert sum(chunk["failures"] for chunk in chunks) >= 1
        assert not (tmp_path / "host/data").exists()

        site.json(
            "baseline",
            "run",
            "seq-logprob",
            split,
            "--fit",
            split,
            "--precision",
            "fp32",
            "--output",
            "out.json",
        )
        assert row["metrics"] == pytest.approx(
            site.json("score", "out.json", "--gold", split)["metrics"]
        )
        stored = shell(
            site, "import zlib; print(zlib.decompress(Upload.objects.get().packed).decode())"
        )
        scores = [each["score"] for each in json.loads(stored)]
        assert scores == [each["score"] for each in json.loads((tmp_path / "out.json").read_text())]
        assert len(set(scores)) > 1


def test_an_organizer_presses_one_button_and_serves_own_worker_does_the_rest(site, page, tiny):
    load_split(site, tiny("bart"), 12)
    password = site.json("user", "add", "root", "--admin")["password"]
    site.env["PYTHONPATH"] = FULL_PRIORITY
    site.serve()
    sign_in(page, site, "root", password)
    follow(page, "Task")
    follow(page, "Organize")
    follow(page, "Baselines")
    for box in page.locator("[name=detectors]").all():
        box.set_checked(box.get_attribute("value") in ("chrf", "bart-gbp"))
    press(page, "Run on every board")
    expect(page.locator("#runs .badge")).to_have_text(["done", "done"], timeout=120_000)
    expect(page.locator("#runs")).to_contain_text("12 of 12")
    eventually(lambda: len(baseline_rows(site)) == 2)
    follow(page, "Leaderboards")
    follow(page, "bart-gbp")
    expect(page.locator("main")).to_contain_text("scores:align+entropy|scaling:offline")
