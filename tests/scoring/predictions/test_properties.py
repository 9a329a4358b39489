import contextlib
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import accuracy_score

from shroom_scoring import Refused
from shroom_scoring.metrics.spearman import spearman
from tests.examples import NO, SCORES, YES, P, datapoints, encoded, predictions
from tests.scoring.forms import FORMS, delimited, lines

any_number = st.sampled_from([0, 0.5, 1, 1.0000000000000002, -0.0]) | st.floats(-1e9, 1e9)
short_number = st.integers(0, 1000).map(lambda n: n / 1000)


def cases(number):
    return st.lists(st.tuples(st.integers(0, 5), st.booleans(), number), min_size=2, max_size=40)


def files_of(case):
    ids = [3 * number + 5 for number in range(len(case))]
    rows = [
        {"id": i, "label": YES if c[1] else NO, P: c[2]} for i, c in zip(ids, case, strict=True)
    ]
    return rows, datapoints(ids, [votes for votes, _, _ in case])


@given(cases(any_number))
def test_metrics_equal_scipy_and_scikit_learn(score, case):
    votes, labels, numbers = map(np.array, zip(*case, strict=True))
    with warnings.catch_warnings(action="ignore"):
        expected = spearmanr(votes / 5, numbers).statistic
    metrics = score(*files_of(case)).metrics
    assert metrics["accuracy"] == accuracy_score(votes > 2, labels)
    assert metrics["spearman"] == (
        None if np.isnan(expected) else pytest.approx(expected, abs=1e-12)
    )


def test_spearman_does_not_overflow_on_millions_of_items():
    values = np.arange(3_100_000)
    assert spearman(values, -values) == -1


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=10)
@given(case=cases(short_number), chance=st.randoms(use_true_random=False))
def test_row_order_and_file_form_never_change_a_score(score, form, case, chance):
    rows, gold = files_of(case)
    clean = score(rows, gold).metrics
    assert score(FORMS[form](chance.sample(rows, len(rows))), gold, name="run.dat").metrics == clean


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_known_score_without_warnings(score, form):
    result = score(FORMS[form](predictions()))
    assert (result.metrics, result.warnings) == (pytest.approx(SCORES), ())


NAMES = [
    "id",
    "label",
    P,
    "hyp",
    "src",
    "labels",
    "pred",
    "task",
    "model",
    "data",
    "columns",
    "",
    "0",
]
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from([YES, "DM", "\ud800\0", 10**400])
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=7) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=6)
    ),
    max_leaves=25,
)


@st.composite
def damaged_files(draw):
    whole = [form(predictions()) for form in FORMS.values() if draw(st.integers(0, 20)) == 0]
    content = bytearray(
        encoded(draw(st.sampled_from([*whole, datapoints(), delimited(datapoints())])))
    )
    for _ in range(draw(st.integers(1, 4))):
        # A workbook holds the time, so its size varies, and what is drawn must not depend on it.
        start = draw(st.integers(0, 2**14)) % (len(content) + 1)
        content[start : start + draw(st.sampled_from([0, 1, 1, 4, 9999]))] = draw(
            st.binary(max_size=4)
        )
    return bytes(content)


@st.composite
def odd_cells(draw):
    rows = draw(st.sampled_from([predictions, datapoints, lambda: datapoints(None)]))()
    for _ in range(draw(st.integers(1, 3))):
        draw(st.sampled_from(rows))[draw(st.sampled_from(NAMES))] = draw(json_values)
    return draw(st.sampled_from([rows, lines(rows)]))


@pytest.mark.parametrize(
    "contents",
    [
        st.binary(),
        st.text(',;\t"\n\r01.aidl{}[] '),
        json_values.map(lambda v: lines([v])),
        damaged_files(),
        odd_cells(),
    ],
    ids=["bytes", "text", "json", "damaged", "cells"],
)
@settings(max_examples=250)
@given(data=st.data())
def test_no_input_gives_a_traceback(score, contents, data):
    content = data.draw(contents)
    for files in (
        (content, datapoints()),
        (content, datapoints(None)),
        (predictions(), encoded(content)),
    ):
        with contextlib.suppress(Refused):
            assert 0 <= score(*files).metrics["accuracy"] <= 1
