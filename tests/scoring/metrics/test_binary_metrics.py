"""The binary metrics against scikit-learn's, on whole splits and on their resamples."""

from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn import metrics as theirs

from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.metrics import Undefined
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import read_task
from shroom_scoring.uncertainty.resamples import draw_counts

OF_LABELS = {
    "accuracy": theirs.accuracy_score,
    "macro_f1": partial(theirs.f1_score, average="macro", zero_division=0),
    "f1": partial(theirs.f1_score, zero_division=0),
    "precision": partial(theirs.precision_score, zero_division=0),
    "recall": partial(theirs.recall_score, zero_division=0),
    "balanced_accuracy": theirs.balanced_accuracy_score,
    "mcc": theirs.matthews_corrcoef,
}
OF_PROBABILITIES = {
    "roc_auc": theirs.roc_auc_score,
    "average_precision": theirs.average_precision_score,
    "brier": partial(theirs.brier_score_loss, pos_label=1),
}
KIND = kind_of(
    read_task(
        {
            "kind": "binary",
            "metrics": [*OF_LABELS, *OF_PROBABILITIES],
            "fields": {"output": "text"},
            "criteria": [{"name": "wrong"}],
        }
    )
)
RESAMPLES_CHECKED = 3

probabilities = st.sampled_from([0, 0.25, 0.5, 1]) | st.floats(0, 1)
rows = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1), probabilities), min_size=1)


def expected(labels, flags, numbers):
    found = {name: score(labels, flags) for name, score in OF_LABELS.items()}
    return found | {name: score(labels, numbers) for name, score in OF_PROBABILITIES.items()}


@pytest.mark.filterwarnings("ignore")  # scikit-learn warns of each class that is absent
@settings(max_examples=25)
@given(rows)
@example([(0, 0, 0.5)] * 3)
@example([(1, 1, 0.5)] * 3)
@example([(0, 1, 0.2), (0, 0, 0.1)])
@example([(n % 3 == 0, n % 2, n / 200) for n in range(200)])
def test_each_metric_equals_scikit_learns(rows):
    labels, flags, numbers = (np.array(column) for column in zip(*rows, strict=True))
    labels = labels.astype(int)
    gold = [{"criteria": {"wrong": {"answer": label, "share": label}}} for label in labels]
    predictions = [{"wrong": row[1:]} for row in rows]
    whole = KIND.metrics.evaluate(gold, predictions, Findings())
    whole = {name: np.nan if value is None else value for name, value in whole.items()}
    assert whole == pytest.approx(expected(labels, flags, numbers), abs=1e-12, nan_ok=True)

    counts = draw_counts(len(rows), "seed")[:, :RESAMPLES_CHECKED]
    resampled = KIND.metrics.resample(KIND.metrics.paired(gold, predictions), counts)
    for column, times in enumerate(counts.T):
        drawn = (np.repeat(each, times) for each in (labels, flags, numbers))
        ours = {name: values[column] for name, values in resampled.items()}
        assert ours == pytest.approx(expected(*drawn), abs=1e-12, nan_ok=True)


def test_only_the_brier_score_is_better_when_lower():
    assert [metric.name for metric in KIND.metrics if not metric.higher_is_better] == ["brier"]


@pytest.mark.parametrize(
    ("number", "is_defined"),
    [(1 + 9e-7, True), (-9e-7, True), (1 + 2e-6, False), (-2e-6, False), (2.0**40, False)],
)
def test_brier_is_undefined_outside_0_to_1(number, is_defined):
    labels, numbers = np.array([0, 1]), np.array([0.5, number])
    [metric] = [each for each in KIND.metrics if each.name == "brier"]
    resampled = Pairing(labels, numbers).resampled([metric], draw_counts(2, "seed"))["brier"]
    assert np.isfinite(resampled).any() == is_defined
    with nullcontext() if is_defined else pytest.raises(Undefined):
        Pairing(labels, numbers).value(metric)
