"""A task's own metric with real workers, where one that hangs must hold up nothing else."""

import json

import pytest
import tomli_w

from tests.end_to_end.conftest import site_or_skip
from tests.harness.site import scored, upload
from tests.metric_examples import CODE, TASK, answers, doing, guesses


def test_a_metric_that_hangs_delays_no_other_score(tmp_path):
    release = tmp_path / "release"
    waiting = doing(f"while not os.path.exists({str(release)!r}): time.sleep(0.1)")
    with site_or_skip("sqlite", tmp_path, SHROOM_MAX_METRIC_SECONDS="600") as site:
        (tmp_path / "task.toml").write_text(tomli_w.dumps(TASK))
        (tmp_path / "val.json").write_text(json.dumps(answers()))
        for name, code in (("stuck", waiting), ("sound", CODE)):
            (tmp_path / "mine.py").write_text(code)
            site.open_benchmark(name, "val.json", "--task", "task.toml", "--yes")
        site.open(["scoring", "cpu"])
        stuck, sound = site.participant("stuck", "Owls"), site.participant("sound", "Rooks")
        try:
            run = tmp_path / "run.json"
            for right in (20, 24, 28):  # more runs than the worker has processes
                run.write_text(json.dumps(guesses(right)))
                held = upload(stuck, "stuck", run)
            [entry] = scored(sound, upload(sound, "sound", run))["entries"]
            assert entry["metrics"] == pytest.approx({"by_question": 0.7, "accuracy": 0.7})
            meanwhile = stuck.get(f"submissions/{held.json()['id']}").json()
            assert meanwhile["status"] == "scoring"
            assert meanwhile["entries"][0]["metrics"] == {"by_question": None, "accuracy": 0.7}
        finally:
            release.touch()
        assert scored(stuck, held)["entries"][0]["metrics"]["by_question"] == 1
