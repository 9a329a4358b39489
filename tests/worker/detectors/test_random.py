import pytest

from shroom_scoring import score
from shroom_worker import detect
from tests.examples import YES, answers, datapoints, summaries


@pytest.mark.parametrize(
    "rows", [datapoints(), summaries(), answers()], ids=["binary", "words", "spans"]
)
def test_its_guesses_are_valid_and_depend_on_the_seed_alone(rows):
    guesses = detect("random", rows)
    assert score(guesses, rows).metrics
    assert detect("random", rows[::-1]) == guesses[::-1]
    assert detect("random", rows, options={"seed": "1"}) != guesses


def test_it_flags_about_half_whatever_it_could_be_fitted_on():
    rows = datapoints(range(1_000), [0] * 1_000)
    guesses = detect("random", rows, fit=datapoints(None, [0] * 9 + [5]))
    assert 450 < sum(row["label"] == YES for row in guesses) < 550
