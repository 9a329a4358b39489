"""Datapoints that belong together are resampled together, and stay in one fold."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import shroom_scoring as shroom
from benchmarks.coverage import simulate_groups
from benchmarks.simulated import TASKS, WORLDS, grouped_binary
from shroom_scoring.analysis.slices import score_slices
from shroom_scoring.kinds.baselines import Example, Scored
from shroom_scoring.kinds.outputs.folds import FOLDS, Folds
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.metrics.spearman import resampled_spearman
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import builtin_task
from shroom_scoring.uncertainty import resamples
from shroom_scoring.uncertainty.paired import EXACT, NORMAL, difference
from shroom_scoring.uncertainty.resamples import draw_counts, resample

BINARY = kind_of(builtin_task("shroom-2024"))


def tens(groups):
    gold, first, second = grouped_binary(np.random.default_rng(0), groups, 10)
    return gold, first, second, [f"q{place // 10}" for place in range(len(gold))]


@pytest.mark.parametrize("name", WORLDS)
def test_each_metric_equals_its_plain_computation_on_resamples_of_uneven_groups(name):
    task = builtin_task(TASKS[name])
    offered = tuple(metric.name for metric in kind_of(task).metrics.offered())
    metrics = kind_of(replace(task, metrics=offered)).metrics
    chance, (make_gold, make_system) = np.random.default_rng(1), WORLDS[name]
    gold = make_gold(chance, 60)
    predictions = make_system(chance, gold)
    numbers = np.r_[np.arange(12), chance.geometric(0.3, 48).clip(max=11)]
    found = resample(metrics, gold, predictions, "seed", groups=[f"g{n}" for n in numbers])
    assert len(found.values) >= len(offered) > 4
    for column, times in enumerate(draw_counts(12, "seed").T[:8]):
        places = np.repeat(np.arange(60), times[numbers])
        drawn = ([side[place] for place in places] for side in (gold, predictions))
        plain = metrics.evaluate(*drawn, Findings())
        expected = {key: math.nan if value is None else value for key, value in plain.items()}
        fast = {key: values[column] for key, values in found.values.items()}
        assert fast == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_spearman_holds_when_large_groups_make_a_resample_far_larger_than_its_split():
    first, second = np.random.default_rng(2).random((2, 20_000)).round(2)
    counts = np.repeat([[9, 0], [1, 2]], 10_000, axis=0).astype(np.uint8)
    expected = [stats.spearmanr(first.repeat(c), second.repeat(c)).statistic for c in counts.T]
    assert resampled_spearman(first, second, counts) == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
def test_on_groups_of_ten_only_whole_groups_give_intervals_that_hold_the_truth():
    rates = simulate_groups(50, trials=400, population=50_000)
    assert set(rates) == {"accuracy", "spearman"}
    for covered, rejected in rates.values():
        assert 0.92 < covered < 0.975
        assert rejected < 0.08
    for covered, _ in simulate_groups(50, trials=100, population=50_000, whole=False).values():
        assert covered < 0.88


def test_grouped_datapoints_get_no_test_that_takes_them_for_independent():
    gold, first, second, groups = tens(20)
    for given, test in ((None, EXACT), ([None] * 200, EXACT), (groups, NORMAL)):
        sides = [resample(BINARY.metrics, gold, s, "seed", groups=given) for s in (first, second)]
        assert difference(*sides, "accuracy").test == test


def test_a_single_group_has_no_interval_and_says_so():
    gold, first, _, groups = tens(1)
    findings = Findings()
    found = resample(BINARY.metrics, gold, first, "seed", findings, groups)
    assert found.metrics["accuracy"] is not None
    assert found.intervals["accuracy"] is None
    assert "one-group" in [warning.code for warning in findings.warnings]


@pytest.mark.parametrize("fewest", [50, 300, 500])
def test_a_large_split_is_sampled_by_whole_groups(monkeypatch, fewest):
    gold, first, _, groups = tens(500)
    whole = resample(BINARY.metrics, gold, first, "seed", groups=groups).intervals
    monkeypatch.setattr(resamples, "MOST_RESAMPLED", 2000)
    monkeypatch.setattr(resamples, "FEWEST_SAMPLED_GROUPS", fewest)
    sampling = resamples.Sampling.of(5000, groups, "seed")
    assert np.bincount(sampling.groups).tolist() == [10] * max(200, fewest)
    scaled = resample(BINARY.metrics, gold, first, "seed", groups=groups).intervals
    assert scaled["accuracy"] == pytest.approx(whole["accuracy"], abs=0.004)


def test_a_slice_resamples_its_part_of_each_group_together():
    gold, first, _, groups = tens(30)
    inputs = [{"hyp": "a", "task": "odd" if place % 2 else "even"} for place in range(300)]
    slices = score_slices(BINARY.analysis(), inputs, gold, first, "seed", groups)
    alone = resample(BINARY.metrics, gold[1::2], first[1::2], "seed", groups=groups[1::2])
    assert next(each for each in slices if each.name == "odd").intervals == alone.intervals


def test_shroom_cap_is_grouped_by_question_and_gold_without_it_gets_a_warning():
    labels = [
        {"index": n, "has_factual_mistakes": "yn"[n // 4 % 2], "has_fluency_mistakes": "n"}
        for n in range(40)
    ]
    whole = [row | {"output_text": "A.", "question": f"Q{row['index'] // 4}?"} for row in labels]
    run = [row | {"has_factual_mistakes": "yn"[row["index"] // 8 % 2]} for row in labels]
    grouped, alone = (shroom.score(run, gold, task="shroom-cap") for gold in (whole, labels))
    assert grouped.metrics == alone.metrics
    assert ("|groups:question|" in grouped.signature, grouped.warnings) == (True, ())
    assert "groups" not in alone.signature
    assert [warning.code for warning in alone.warnings] == ["no-groups"]
    wide, narrow = (np.ptp(each.intervals["factual_macro_f1"]) for each in (grouped, alone))
    assert wide > 1.5 * narrow


def test_folds_keep_groups_and_equal_texts_together():
    outputs = [f"text {number}" for number in range(59)] + ["text 0"]
    examples = [Example(key=o, source="", reference="", output=o, words=[]) for o in outputs]
    scored = Scored(examples, [], groups=[f"q{place // 6}" for place in range(60)])
    folds = Folds.of(scored, scored)
    by_group = folds.known.reshape(10, 6)
    assert (by_group == by_group[:, :1]).all()
    assert by_group[0, 0] == by_group[9, 0]
    assert set(folds.known) == set(range(FOLDS))
    assert (folds.wanted == folds.known).all()
