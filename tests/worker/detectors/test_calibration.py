import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from shroom_scoring.kinds.baselines import Calibration, Scored
from shroom_scoring.kinds.outputs.baselines import best_threshold, calibrate
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.tasks import builtin_task
from shroom_worker.detectors.registry import detector_named
from tests.worker.helpers import example


def scored(scores, labels=(), name="fit", tasks=None):
    examples = [
        example(f"{name} {n}", "out", task=tasks[n] if tasks else "") for n in range(len(scores))
    ]
    return Scored(examples, scores, [{"answer": bool(x), "share": float(x)} for x in labels])


def flags(predicted):
    return [int(row["answer"]) for row in predicted.rows]


cases = st.lists(st.tuples(st.integers(-9, 9), st.booleans()), min_size=1, max_size=30)


@given(cases)
def test_no_threshold_is_more_accurate(case):
    values, labels = map(np.array, zip(*case, strict=True))
    best = max(((values > cut) == labels).sum() for cut in range(-10, 10))
    assert ((values > best_threshold(values.astype(float), labels)) == labels).sum() == best


@given(cases, st.lists(st.integers(-200, 200), min_size=1), st.booleans())
def test_probabilities_keep_the_order_of_the_scores_and_agree_with_the_labels(case, scores, high):
    rows = calibrate(
        scored(scores, name="test"), scored(*zip(*case, strict=True)), Calibration(high)
    ).rows
    assert list(rankdata([row["probability"] for row in rows])) == list(
        rankdata([s if high else -s for s in scores])
    )
    assert all(
        0 < row["probability"] < 1 and (row["probability"] > 0.5) == (row["answer"]) for row in rows
    )
    assert [row["score"] for row in rows] == scores


def test_a_datapoints_own_label_never_moves_its_prediction():
    scores, labels = list(range(20)), [0] * 10 + [1] * 10
    runs = [
        calibrate(scored(scores), scored(scores, [*labels[:10], own, *labels[11:]]), Calibration())
        for own in (0, 1)
    ]
    assert runs[0].rows[10] == runs[1].rows[10]
    assert runs[0].rows != runs[1].rows
    assert "20 of the 20 datapoints" in runs[0].notes[0]


def test_each_task_can_get_its_own_threshold():
    fit = scored(
        [*range(20), *range(100, 120)], ([0] * 10 + [1] * 10) * 2, tasks="A" * 20 + "B" * 20
    )
    target = scored([5, 15, 105, 115], name="test", tasks="AABB")
    assert flags(calibrate(target, fit, Calibration(per_task=True))) == [0, 1, 0, 1]


def test_with_nothing_to_fit_on_scores_are_scaled_by_their_range():
    predicted = calibrate(scored([10, 20, 50, None]), None, Calibration(high_is_suspicious=False))
    assert [(row["probability"], row["score"]) for row in predicted.rows] == [
        (1, 10),
        (0.75, 20),
        (0, 50),
        (0.5, None),
    ]
    assert flags(calibrate(scored([1, 2, 9]), None, Calibration(flag_at=2))) == [0, 1, 1]


def test_a_datapoint_with_no_score_gets_the_base_rate():
    [row] = calibrate(
        scored([None], name="test"), scored([1, 2, 3, 4], [0, 0, 0, 1]), Calibration()
    ).rows
    assert row == {"answer": False, "probability": 0.25, "score": None}


def test_the_ensemble_learns_what_no_member_shows_alone():
    points = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    labels = (points.sum(axis=1) > 0).tolist()
    fit, target = (
        scored(points[:200].tolist(), labels[:200]),
        scored(points[200:].tolist(), name="test"),
    )
    predicted = detector_named("ensemble").predict(
        kind_of(builtin_task("shroom-2024")), target, fit, False
    )
    assert np.equal(flags(predicted), labels[200:]).mean() == pytest.approx(1, abs=0.07)
