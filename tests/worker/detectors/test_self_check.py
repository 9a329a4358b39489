import pytest

from shroom_scoring import score
from shroom_worker import detect
from shroom_worker.detectors.registry import detector_named
from tests.examples import changed, datapoints
from tests.worker.helpers import example


def answers(numbers, model, scale):
    """Equal answers, of which the wrong ones have lower logits."""
    return [
        {
            "index": f"en-{number}",
            "question": f"What is in table {number}?",
            "output_text": "Three datasets.",
            "model_id": model,
            "output_logits": [scale * (2 - number % 2), scale * 3],
            "has_factual_mistakes": "ny"[number % 2],
            "has_fluency_mistakes": "n",
        }
        for number in numbers
    ]


def test_it_learns_from_logits_whatever_a_checkpoints_scale():
    fit = answers(range(40), "one", 1)
    test = answers(range(40, 50), "another", 20) + answers(range(50, 60), "a third", 0.1)
    predictions = detect("self-check", test, fit=fit, task="shroom-cap")
    found, gold = ([row["has_factual_mistakes"] for row in rows] for rows in (predictions, test))
    assert found == gold


def test_an_output_is_compared_only_with_the_others_for_its_source():
    outputs = [("Who?", "Ada"), ("Who?", "Ada"), ("Who?", "Bo"), ("Where?", "Ada")]
    examples = [example(*each) for each in outputs]
    finished = detector_named("self-check").finish(examples, [[0]] * 4, {})
    assert [row[-2] for row in finished] == [0.5, 0.5, 0, 0]
    assert [row[-1] for row in finished] == pytest.approx([1 / 3] * 3 + [0], abs=1e-4)


def test_empty_outputs_without_logits_give_a_valid_submission():
    test = changed(datapoints(), 0, hyp="")
    assert score(detect("self-check", test, fit=datapoints(None, [0, 5], hyp="")), test).metrics
