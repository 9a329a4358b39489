"""The metrics of classes and ratings against scikit-learn's and SciPy's, on resamples too."""

from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as theirs

from shroom_scoring.metrics import Undefined
from shroom_scoring.metrics.registry import metric_named, metrics_of

pytestmark = pytest.mark.filterwarnings("ignore")  # they warn of absent classes and constants

OF_CLASSES = {
    "accuracy": theirs.accuracy_score,
    "macro_f1": partial(theirs.f1_score, average="macro", zero_division=0),
    "weighted_f1": partial(theirs.f1_score, average="weighted", zero_division=0),
    "macro_precision": partial(theirs.precision_score, average="macro", zero_division=0),
    "macro_recall": partial(theirs.recall_score, average="macro", zero_division=0),
    "balanced_accuracy": theirs.balanced_accuracy_score,
    "mcc": theirs.matthews_corrcoef,
}
OF_NUMBERS = {
    "pearson": lambda *sides: stats.pearsonr(*sides).statistic,
    "spearman": lambda *sides: stats.spearmanr(*sides).statistic,
    "kendall": lambda *sides: stats.kendalltau(*sides).statistic,
    "mae": theirs.mean_absolute_error,
    "rmse": theirs.root_mean_squared_error,
}


def rows_of(values):
    """Gold, a prediction, and how often each of two resamples draws the row.

    The resamples differ in size, as those of whole groups do.
    """
    times = st.integers(0, 3)
    return st.lists(st.tuples(values, values, times, times), min_size=2, max_size=30)


def assert_equal_to(expected, kind, rows):
    gold, predictions, *times = map(np.array, zip(*rows, strict=True))
    counts = np.array(times, dtype=np.uint8).T
    counts[:2] += 1
    for name, reference in expected.items():
        metric = metric_named(name, kind)
        try:
            whole = metric.compute(gold, predictions)
        except Undefined:
            whole = np.nan
        assert [whole, *metric.resample(gold, predictions, counts)] == pytest.approx(
            [reference(gold.repeat(each), predictions.repeat(each)) for each in (1, *counts.T)],
            abs=1e-9,
            nan_ok=True,
        ), name


def test_every_metric_of_these_kinds_is_checked_here():
    assert {metric.name for metric in metrics_of("classes")} == OF_CLASSES.keys()
    assert {metric.name for metric in metrics_of("ratings")} == OF_NUMBERS.keys()


@settings(max_examples=20)
@given(rows_of(st.integers(0, 3)))
@example([(0, 0, 1, 0)] * 3)
@example([(0, 1, 0, 0), (0, 2, 0, 0), (3, 3, 0, 2)])
def test_each_metric_of_classes_equals_scikit_learns(rows):
    assert_equal_to(OF_CLASSES, "classes", rows)


@settings(max_examples=30)
@given(rows_of(st.sampled_from([0.0, 0.1, 1.0]) | st.integers(-999, 999).map(lambda n: n / 7)))
@example([(0.1, 0.3, 1, 1), (0.1, 0.7, 2, 0), (0.7, 0.2, 0, 1)])
@example([(n * 37 % 101 / 9, n * 53 % 211 / 3, n % 3, n % 2) for n in range(300)])
def test_each_metric_of_numbers_equals_scipys(rows):
    assert_equal_to(OF_NUMBERS, "ratings", rows)
    assert_equal_to({name: OF_NUMBERS[name] for name in ("pearson", "kendall")}, "binary", rows)


def test_a_correlation_holds_on_any_scale():
    gold, guesses = np.array([1.0, 2, 4, 3]), np.array([1.0, 3, 4, 2])
    pearson = metric_named("pearson", "ratings").compute
    for moved in (guesses * 1e300, guesses * 1e-300, guesses + 1e6):
        assert pearson(gold, moved) == pytest.approx(0.8, abs=1e-9)
