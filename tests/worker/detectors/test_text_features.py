from shroom_scoring import score
from shroom_worker import detect
from tests.examples import changed, datapoints


def rows(numbers):
    """Datapoints in which the outputs that give a year are the hallucinations."""
    made = datapoints(numbers, [5 * (number % 2) for number in numbers])
    return [
        row | {"hyp": f"It opened in 19{row['id']}." if row["id"] % 2 else "I can't say."}
        for row in made
    ]


def test_it_learns_what_faulty_outputs_look_like():
    test = rows(range(60, 70))
    predictions = detect("text-features", test, fit=rows(range(10, 40)))
    assert score(predictions, test).metrics["accuracy"] == 1


def test_empty_outputs_and_a_tiny_fit_give_a_valid_submission():
    test = changed(datapoints(), 0, hyp="")
    assert score(detect("text-features", test, fit=datapoints(None, [0, 5], hyp="")), test).metrics
