"""Baselines on tasks that organizers define."""

import numpy as np

import shroom_scoring
from shroom_scoring.kinds.outputs.baselines import best_threshold
from shroom_scoring.metrics.registry import metric_named
from shroom_scoring.tasks import read_task
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.offline import read_fit, read_target, run_baseline
from tests.examples import encoded
from tests.task_examples import REVIEWS, reviews


def test_each_criterion_is_fitted_on_its_own_gold_and_written_in_its_own_values(tmp_path):
    task, (fit, data, run) = read_task(REVIEWS), (tmp_path / name for name in "abc")
    rows = [row | {"wrong": "y", "reads_well": "fairly"} for row in reviews()]
    fit.write_bytes(encoded(rows))
    data.write_bytes(encoded(rows))
    target, known = read_target(data, task=task), read_fit([fit], task)
    outcome = run_baseline(detector_named("majority"), target, known, RunChoices(), Machine())
    first = outcome.rows[0]
    assert (first["key"], first["wrong"], first["reads_well"]) == ("r0", "y", "well")
    run.write_bytes(outcome.as_file())
    assert list(shroom_scoring.score(run, data, task=task).metrics.values()) == [1, 1, 0, 0]


def test_the_threshold_serves_the_metric_that_ranks_the_board():
    values, labels = np.arange(12.0), np.isin(np.arange(12), (7, 9))
    assert best_threshold(values, labels) > 11  # flagging nothing is the most accurate
    assert best_threshold(values, labels, metric_named("macro_f1", "binary")) == 6.5
