"""Real tasks from outside SHROOM, against the figures of their official scorers."""

import json
import os
from pathlib import Path
from statistics import fmean

import pytest
from typer.testing import CliRunner

from shroom_platform.cli import app
from shroom_scoring.tasks import read_task
from tests.platform.boards.test_own_metrics import take_turn
from tests.platform.datasets.test_file_cases import participant
from tests.platform.helpers import Person, load_with_defaults


def cases():
    if not os.environ.get("SHROOM_CORPUS"):
        return [pytest.param(None, id="all")]
    listed = Path(os.environ["SHROOM_CORPUS"]) / "other-tasks" / "expected.json"
    return [pytest.param(case, id=case["task"]) for case in json.loads(listed.read_text())]


@pytest.fixture
def folder(corpus):
    return corpus / "other-tasks"


@pytest.mark.slow
@pytest.mark.parametrize("case", cases())
def test_the_command_gives_the_official_figures(folder, case):
    run, gold, task = (str(folder / case[key]) for key in ("predictions", "gold", "task"))
    scored = CliRunner().invoke(app, ["score", run, "--gold", gold, "--task", task, "--json"])
    assert scored.exit_code == 0, scored.output
    assert json.loads(scored.stdout)["metrics"] == pytest.approx(case["metrics"], abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("case", cases())
def test_the_organizers_whole_score_is_the_official_figure(folder, case):
    gold, run = folder / case["gold"], folder / case["predictions"]
    paths = sorted(gold.iterdir()) if gold.is_dir() else [gold]
    paths += [folder / case["inputs"]] if "inputs" in case else []
    files = {path.name: path.read_bytes() for path in paths}
    load_with_defaults(files, task=read_task(folder / case["task"]), split="test", open=True)
    sent = participant().scored(run.read_bytes(), run.name)
    chair = Person("chair", admin=True)

    def whole_scores():
        entries = chair.json(f"/api/v1/submissions/{sent['id']}")["entries"]
        return [entry["parts"]["whole"]["metrics"] for entry in entries]

    tracks = whole_scores()
    while None in tracks[0].values() and take_turn():  # a task's own metric comes later
        tracks = whole_scores()
    means = {name: fmean(track[name] for track in tracks) for name in case["metrics"]}
    assert means == pytest.approx(case["metrics"], abs=1e-9)
