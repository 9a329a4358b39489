"""`nli-probe` and `nli-words`, on a small random model."""

import pytest

from shroom_scoring import score
from shroom_scoring.problems import Refused
from shroom_worker import detect
from shroom_worker.detectors.builtin.entailment import judged_words
from shroom_worker.models.claims import Claim
from tests.examples import changed, datapoints, summaries
from tests.worker.helpers import EXAMPLES, chunk, example

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def model(tiny):
    return tiny("nli")


def test_a_pairs_features_dont_depend_on_its_batch(model):
    together = chunk(["nli-probe"], model=model).scores["nli-probe"]
    for each, features in zip(EXAMPLES, together, strict=True):
        [alone] = chunk(["nli-probe"], [each], model=model).scores["nli-probe"]
        assert len(alone) == 2 + 32 + 32
        assert alone == pytest.approx(features, abs=1e-3)


def test_the_probe_learns_what_a_random_models_vectors_tell_apart(model):
    def rows(numbers):
        made = datapoints(numbers, [5 * (number % 2) for number in numbers])
        texts = ("The road closed", "No, not at all, not ever")
        return [row | {"hyp": f"{texts[row['id'] % 2]} {row['id']}."} for row in made]

    fit, test = changed(rows(range(60)), 0, hyp=""), rows(range(60, 70))
    predictions = detect("nli-probe", changed(test, 0, hyp=""), fit=fit, model=model)
    assert score(predictions[1:], test[1:]).metrics["accuracy"] == 1
    assert 0 < predictions[0]["p(Hallucination)"] < 1
    with pytest.raises(Refused, match="too few to fit on"):
        detect("nli-probe", test, fit=fit[:4], model=model)


def test_a_word_gets_more_of_the_doubt_the_newer_it_is():
    claim = Claim("Cats chased mice, dogs barking zebras", "A cat chases mice. A dog barks.")
    judged = judged_words(claim, "A cat chases mice.", 0.5)
    novelties = [0, 0, 0.125, 0.375, 0.625, 0.625]
    assert [p for *_, p in judged] == pytest.approx([0.5 * (0.2 + 0.8 * n) for n in novelties])


def test_the_premise_is_found_at_the_end_of_a_long_source(model):
    source = "Nothing happens here. " * 400 + "The road closed."
    result = chunk(["nli-words"], [example(source, "The road closed")], model=model)
    [raw] = result.scores["nli-words"]
    assert len({p for *_, p in raw["spans"]}) == 1
    assert result.fallbacks["nli-words"] == {}
    assert score(detect("nli-words", summaries(), model=model), summaries()).metrics
