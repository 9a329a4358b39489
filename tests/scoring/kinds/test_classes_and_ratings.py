"""Reading and scoring tasks whose answers are classes or numbers."""

import pandas as pd
import pytest

import shroom_scoring
from shroom_scoring import Refused, load
from shroom_scoring.tasks import read_task
from shroom_worker import detect
from tests.answer_examples import (
    CLASSES,
    KINDS,
    RATINGS,
    classed,
    rated,
    rescaled,
    swapped,
    with_criterion,
)
from tests.examples import changed, codes, without


def refusal(function, *arguments, **options):
    with pytest.raises(Refused) as refused:
        function(*arguments, **options)
    return codes(refused.value.problems)


def test_confusing_two_classes_of_hallucination_is_wrong():
    result = shroom_scoring.score(swapped(classed()), classed(), task=CLASSES)
    assert result.metrics == pytest.approx({"macro_f1": 1 / 3, "accuracy": 1 / 3})
    assert [row["errors"] for row in result.by_datapoint()] == [0, 1, 1] * 4
    right = [{"id": row["id"], "label": f" {row['label'].upper()}"} for row in classed()]
    compared = shroom_scoring.compare([right, swapped(classed())], classed(), task=CLASSES)
    assert compared.results[0].metrics["macro_f1"] == 1
    assert len(compared.items) == 8


def test_ratings_are_predicted_on_any_scale():
    result = shroom_scoring.score(rescaled(rated(10)), rated(10), task=RATINGS)
    assert result.metrics == pytest.approx({"pearson": 1, "mae": 27})
    constant = [{"id": n, "consistency": 3} for n in range(10)]
    compared = shroom_scoring.compare([constant, rescaled(rated(10))], rated(10), task=RATINGS)
    assert compared.results[0].metrics == {"pearson": None, "mae": pytest.approx(1.2)}
    assert compared.items == []


@pytest.mark.parametrize(
    ("task", "gold", "guesses"),
    [(CLASSES, classed(), swapped(classed())), (RATINGS, rated(), rescaled(rated()))],
)
def test_an_unnamed_index_is_no_prediction_and_another_field_can_be_picked(
    score, task, gold, guesses
):
    expected = score(guesses, gold, task=task).metrics
    table = pd.DataFrame(guesses)
    assert score(table.to_csv(), gold, name="run.csv", task=task).metrics == expected
    other = table.set_axis(["id", "mine"], axis=1).to_csv()
    assert refusal(score, other, gold, name="run.csv", task=task) == ["which-fields"]
    assert score(other, gold, name="run.csv", task=task, label_field="mine").metrics == expected


@pytest.mark.parametrize(
    ("task", "gold", "guesses", "expected"),
    [
        (CLASSES, changed(classed(), 0, label="both"), swapped(classed()), "bad-gold"),
        (CLASSES, classed(), changed(swapped(classed()), 0, label=1), "bad-label"),
        (RATINGS, changed(rated(), 0, consistency=6), rescaled(rated()), "bad-gold"),
        (RATINGS, changed(rated(), 0, consistency=None), rescaled(rated()), "no-gold"),
        (RATINGS, rated(), changed(rescaled(rated()), 0, consistency="high"), "bad-number"),
    ],
)
def test_a_value_that_is_no_answer_is_refused(task, gold, guesses, expected):
    assert refusal(shroom_scoring.score, guesses, gold, task=task) == [expected]


def test_probabilities_of_classes_are_read_only_if_each_class_has_one():
    guesses = [row | {f"p({name})": 1 / 3 for name in KINDS} for row in swapped(classed())]
    assert shroom_scoring.validate(guesses, classed(), task=CLASSES) == ()
    warnings = shroom_scoring.validate(without(guesses, "p(no)"), classed(), task=CLASSES)
    assert codes(warnings) == ["some-probabilities"]


def test_votes_give_the_most_frequent_class_or_the_mean():
    def gold(task, *votes, **more):
        rows = [{"id": 1, "context": "a", "response": "b", "votes": list(votes), **more}]
        return load(rows, task=with_criterion(task, votes="votes"))[0]

    assert gold(CLASSES, "no", "extrinsic", "intrinsic", "extrinsic")["label"] == "extrinsic"
    assert gold(CLASSES, "no", "extrinsic", label="no")["label"] == "no"
    assert refusal(gold, CLASSES, "no", "extrinsic") == ["tie"]
    assert refusal(gold, CLASSES, "no", "no", label="intrinsic") == ["contradiction"]
    assert gold(RATINGS, 1, 2, 2, 4)["consistency"] == 2.25
    assert gold(RATINGS, 1, 2, 2, consistency=1.7)["consistency"] == 1.7
    assert refusal(gold, RATINGS, 1, 2, 2, consistency=4) == ["contradiction"]


@pytest.mark.parametrize(
    "task",
    [
        with_criterion(CLASSES, classes=["no"], hallucinated=None),
        with_criterion(CLASSES, classes=["no", "No!", "yes"], hallucinated=None),
        with_criterion(CLASSES, hallucinated=["other"]),
        with_criterion(CLASSES, hallucinated=KINDS),
        with_criterion(CLASSES, field=["first", "second"]),
        with_criterion(CLASSES, yes=["intrinsic"]),
        with_criterion(RATINGS, range=[5, 1]),
        with_criterion(RATINGS, range=["low", "high"]),
        with_criterion(RATINGS, higher="better"),
        RATINGS | {"metrics": ["macro_f1"]},
    ],
)
def test_a_criterion_that_makes_no_sense_is_refused(task):
    assert refusal(read_task, task) == ["bad-task"]


def test_classes_can_be_added_to_stored_labels_but_not_removed():
    stored = read_task(CLASSES)
    assert not read_task(with_criterion(CLASSES, classes=["both", *KINDS])).conflict_with(stored)
    fewer = with_criterion(CLASSES, classes=KINDS[:2], hallucinated=None)
    assert read_task(fewer).conflict_with(stored)


def test_majority_and_random_answer_in_the_tasks_own_terms():
    fit = [row | {"label": "extrinsic"} for row in classed(2, 100)] + classed(3, 200)
    assert {row["label"] for row in detect("majority", classed(), fit=fit, task=CLASSES)} == {
        "extrinsic"
    }
    means = detect("majority", rated(), fit=rated(5, 100), task=RATINGS)
    assert {row["consistency"] for row in means} == {3}
    assert {row["label"] for row in detect("random", classed(40), task=CLASSES)} == set(KINDS)
    guesses = [row["consistency"] for row in detect("random", rated(40), task=RATINGS)]
    assert 1 <= min(guesses) < 2 < 4 < max(guesses) <= 5


def test_other_baselines_run_only_where_the_task_says_what_a_hallucination_is():
    found = detect("chrf", classed(), fit=classed(30, 100), task=CLASSES)
    assert [row["label"] for row in found] == ["no", "intrinsic", "intrinsic"] * 4
    for task in (RATINGS, with_criterion(RATINGS, range=None)):
        found = detect("chrf", rated(), fit=rated(30, 100), task=task)
        assert shroom_scoring.score(found, rated(), task=task).metrics["pearson"] > 0.9
    for rows, task in (
        (classed(), with_criterion(CLASSES, hallucinated=None)),
        (rated(), with_criterion(RATINGS, higher=None)),
    ):
        assert refusal(detect, "chrf", rows, task=task) == ["wrong-kind"]
