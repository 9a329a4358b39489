import json

import numpy as np
import pytest
from typer.testing import CliRunner

import shroom_scoring
from benchmarks.simulated import binary_gold, binary_system, words_gold, words_system
from shroom_platform.cli import app
from shroom_scoring.analysis import curves, errors
from shroom_scoring.analysis.datasets import shared_keys
from shroom_scoring.analysis.pilot import Method, pilot_study
from shroom_scoring.analysis.slices import score_slices
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.analysis import PilotCase
from shroom_scoring.kinds.datapoints import Datapoint
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import builtin_task
from tests.examples import (
    SCORES,
    WORD_PROBS,
    P,
    answers,
    datapoints,
    encoded,
    predictions,
    span_guesses,
    summaries,
    without,
)

BINARY = kind_of(builtin_task("shroom-2024"))


def gold_of(*votes, **flags):
    return [
        {
            "criteria": {"label": BINARY.criteria[0].label_from_votes([v < n for v in range(5)])},
            "flags": flags,
        }
        for n in votes
    ]


def judged(votes, probabilities):
    return BINARY.analysis().judge(
        gold_of(*votes), [{"label": [int(p > 0.5), p]} for p in probabilities]
    )


def test_a_slice_is_scored_like_a_split_unless_it_is_too_small_or_too_uniform():
    gold = gold_of(*[0, 1, 4, 5] * 3, fluent=True) + gold_of(*[5] * 10) + gold_of(2, fluent=False)
    tasks = ["MT"] * 12 + ["DM"] * 10 + ["Sum"]
    inputs = [{"src": "a", "tgt": "b", "hyp": "c" * n, "task": t} for n, t in enumerate(tasks)]
    guesses = binary_system(np.random.default_rng(0), gold)
    found = {
        (s.group, s.name): s for s in score_slices(BINARY.analysis(), inputs, gold, guesses, "seed")
    }

    translation = found["NLG task", "Machine translation"]
    assert translation.metrics == BINARY.metrics.evaluate(gold[:12], guesses[:12], Findings())
    assert translation.metrics == found["Fluency", "Fluent"].metrics
    assert translation.metrics == found["Reference", "Either"].metrics
    low, high = translation.intervals["spearman"]
    assert low < translation.metrics["spearman"] < high
    uniform, small = found["Reference", "Target-referential"], found["NLG task", "Summarization"]
    assert (uniform.size, uniform.metrics["spearman"]) == (10, None)
    assert uniform.metrics["accuracy"] == np.mean([each["label"][0] for each in guesses[12:22]])
    assert (small.size, small.metrics) == (1, {"accuracy": None, "spearman": None})
    sizes = {name: s.size for (group, name), s in found.items() if group.startswith("Annotator")}
    assert sizes == {"3 of 5 agree": 1, "4 of 5 agree": 6, "5 of 5 agree": 16}
    assert [s.size for s in found.values() if s.group == "Length"] == [6, 6, 5, 6]
    assert "Checkpoint" not in {group for group, _ in found}


def test_words_are_sliced_into_intrinsic_and_extrinsic():
    kind, chance = kind_of(builtin_task("frank")), np.random.default_rng(0)
    gold = words_gold(chance, 40)
    guesses = words_system(chance, gold)
    found = {
        s.name: s
        for s in score_slices(kind.analysis(), [{"candidate": "a"}] * 40, gold, guesses, "s")
    }
    whole = kind.metrics.evaluate(gold, guesses, Findings())
    for name in ("intrinsic", "extrinsic"):
        assert found[name.title()].metrics["pr_auc"] == whole[f"{name}_pr_auc"]
        assert found[name.title()].size == sum(1 in item[name] for item in gold)


@pytest.mark.parametrize("decimals", [1, 9])
def test_curves_and_the_confusion_matrix_follow_their_definitions(decimals):
    chance = np.random.default_rng(0)
    gold = binary_gold(chance, 400)
    guesses = [each["label"] for each in binary_system(chance, gold)]
    one = BINARY.analysis().judge(gold, [{"label": [f, round(p, decimals)]} for f, p in guesses])
    levels = np.unique(one.probabilities)
    points = curves.thresholds(one)
    assert len(points) == min(len(levels), curves.MOST_POINTS)
    assert (points[0].probability, points[-1].probability) == (levels[-1], levels[0])
    for point in points:
        flagged = one.probabilities >= point.probability
        assert point.precision == pytest.approx(one.labels[flagged].mean())
        assert point.recall == pytest.approx(flagged[one.labels].mean())
        assert point.false_alarm_rate == pytest.approx(flagged[~one.labels].mean())
    assert curves.confusion(one) == curves.Confusion(
        found=(one.labels & one.flags).sum(),
        missed=(one.labels & ~one.flags).sum(),
        false_alarms=(~one.labels & one.flags).sum(),
        passed=(~one.labels & ~one.flags).sum(),
    )
    assert curves.thresholds(judged([0, 1], [0.2, 0.9])) == []


def test_calibration_sets_mean_probabilities_against_mean_shares_of_votes():
    bins = curves.calibration(judged([0, 1, 3, 4, 5], [-0.2, 0.08, 0.55, 0.9, 1.5]))
    found = [number for each in bins for number in (each.size, each.probability, each.share)]
    assert found == pytest.approx([2, 0.04, 0.1, 1, 0.55, 0.6, 2, 0.95, 0.9])


def test_errors_come_in_the_order_that_is_worth_reading():
    votes = [0, 2, 5, 5, 0]
    one, other = judged(votes, [1, 1, 0.4, 0.9, 0.1]), judged(votes, [0.3, 0.7, 0.1, 0.1, 0.2])
    assert errors.confident_errors(one) == [0, 1, 2]
    assert [(d.position, d.better) for d in errors.differing(one, other)] == [(3, 0), (0, 1)]
    assert list(errors.hardest([one, other]).items()) == [(1, 1), (2, 1), (0, 0.5), (3, 0.5)]
    assert list(errors.contradicted([one, other])) == [1, 2]


def test_tracks_are_matched_by_text_and_each_copy_once():
    def track(prefix, *outputs):
        rows = [{"src": "s", "tgt": "t", "hyp": output} for output in outputs]
        return Dataset(BINARY, [Datapoint(f"{prefix}{n}", row) for n, row in enumerate(rows)])

    pairs = shared_keys(track("a", "x y", "z", "z", "z", "q"), track("b", "z", " x  y", "z", "Q"))
    assert pairs == [("a0", "b1"), ("a1", "b0"), ("a2", "b2")]


def test_the_pilot_study_takes_the_best_of_ten_cutoffs_for_each_kind_of_label():
    # Scores run from 0 to 18, so the cut-offs are the even numbers. 7 would be perfect for `label`.
    cases = [
        PilotCase(
            task="MT", label=n > 7, against_source=n > 4, against_target=None, is_fluent=n != 8
        )
        for n in range(19)
    ] + [PilotCase(task="DM", label=True, against_source=None, against_target=True, is_fluent=None)]
    scores = np.arange(20.0)
    methods = [Method("high", scores, True), Method("low", -scores, False)]
    methods.append(Method("none", scores * np.nan, True))
    cells = {(c.labels, c.outputs, c.task): c for c in pilot_study(cases, methods)}

    own = cells["Gold label", "All outputs", "MT"]
    assert [cutoff.value for cutoff in own.cutoffs[0]] == list(range(0, 19, 2))
    assert [own.optimal_accuracy(n) for n in range(3)] == [18 / 19, 18 / 19, None]
    assert own.majority == 11 / 19
    assert (own.cutoffs[0][3].precision, own.cutoffs[0][3].recall) == (11 / 12, 1)
    assert cells["Gold label", "Fluent outputs", "MT"].optimal_accuracy(0) == 1
    assert cells["Against the source", "All outputs", "MT"].optimal_accuracy(0) == 1
    assert cells["Against the target", "All outputs", "MT"].size is None
    assert cells["Gold label", "Fluent outputs", "DM"].size is None
    few = cells["Against the target", "All outputs", "DM"]
    assert (few.size, few.optimal_accuracy(0)) == (1, None)


@pytest.fixture
def shroom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(encoded(content))
        return CliRunner().invoke(app, command.split())

    return run


@pytest.mark.parametrize(
    ("gold", "run"),
    [(datapoints(), predictions()), (summaries(), WORD_PROBS), (answers(), span_guesses())],
)
def test_every_metric_of_every_kind_has_an_interval_and_can_be_compared(shroom, gold, run):
    scored = json.loads(shroom("score run --gold gold --json", gold=gold, run=run).stdout)
    assert list(scored["intervals"]) == list(scored["metrics"])
    for name, (low, high) in scored["intervals"].items():
        assert low <= scored["metrics"][name] <= high
        assert (low, high) == shroom_scoring.score("run", "gold").intervals[name]
    compared = json.loads(shroom("compare run run --gold gold --json").stdout)
    assert {(pair["difference"], pair["p_value"]) for pair in compared["pairs"]} == {(0, 1)}
    assert compared["items"] == []


def test_compare_gives_the_difference_and_the_items_behind_it(shroom):
    files = {"gold": datapoints(), "a": predictions()}
    files["b"] = [{"id": row["id"], "mine": 1 - row[P]} for row in predictions()]
    command = "compare a b --gold gold --probability-field= --probability-field=mine"
    found = json.loads(shroom(f"{command} --json", **files).stdout)
    assert found["systems"][0]["metrics"] == pytest.approx(SCORES)
    accuracy = found["pairs"][0]
    assert (accuracy["difference"], accuracy["p_value"]) == pytest.approx((4 / 6, 14 / 64))
    assert {item["id"] for item in found["items"] if item["errors"] == [1, 0]} == {11}
    assert "System 1 is better on 5 of them, and system 2 on 1." in shroom(command).stdout

    three = json.loads(shroom("compare a a c --gold gold --json", c=without(files["a"], P)).stdout)
    assert len(three["pairs"]) == 6
    assert "items" not in three


def test_compare_names_the_file_or_the_option_at_fault(shroom):
    files = {"gold": datapoints(), "a": predictions(), "b": predictions()[1:], "c": "{"}
    refused = shroom("compare a b c --gold gold --json", **files)
    assert refused.exit_code == 1
    assert [problem["file"] for problem in json.loads(refused.stdout)["problems"]] == ["b", "c"]
    assert shroom("compare a --gold gold").exit_code == 2
    assert shroom("compare a a a --gold gold --label-field x --label-field y").exit_code == 2
    unlabelled = shroom("compare a a --gold bare", bare=without(datapoints(), "labels"))
    assert unlabelled.stderr.count("It has no labels") == 1
