"""`span-probe`, on small random encoders."""

import random
import re

import pytest

from shroom_scoring import score
from shroom_scoring.problems import Refused
from shroom_worker import detect
from tests.examples import answers, summaries
from tests.worker.helpers import chunk, example


def with_a_wrong_word(numbers):
    """Answers of two sentences in which "snow" is hallucinated. No surface feature tells it."""
    rows = []
    for number in numbers:
        words = random.Random(number).sample(["road", "home", "week", "last", "snow"], 5)
        output = "so {} {} so. so {} {} {} so.".format(*words)
        start = output.index("snow")
        soft = [{"start": start, "end": start + 4, "prob": 1.0}]
        labels = {"soft_labels": soft, "hard_labels": [[start, start + 4]]}
        rows.append(answers("EN", output)[0] | {"id": f"answer-{number}", **labels})
    return rows


def likeliest_starts(rows):
    return [max(row["soft_labels"], key=lambda span: span["prob"])["start"] for row in rows]


def test_it_learns_from_the_vectors_what_span_features_cant_see(tiny):
    fit, test = with_a_wrong_word(range(200)), with_a_wrong_word(range(200, 220))
    probed = detect("span-probe", test, fit=fit, model=tiny("masked"))
    assert likeliest_starts(probed) == likeliest_starts(test)
    assert likeliest_starts(detect("span-features", test, fit=fit)) != likeliest_starts(test)


def test_it_learns_from_the_logits(tiny):
    def rows(numbers):
        for row in with_a_wrong_word(numbers):
            text = row["model_output_text"]
            logits = [float(word != "snow") for word in text.split()]
            same = re.sub(r"\w{4}", "road", text)
            generation = {"model_output_tokens": same.split(), "model_output_logits": logits}
            yield row | generation | {"model_output_text": same, "model_input": row["id"]}

    fit, test = list(rows(range(60))), list(rows(range(60, 70)))
    probed = detect("span-probe", test, fit=fit, model=tiny("masked"))
    assert likeliest_starts(probed) == likeliest_starts(test)


@pytest.mark.parametrize("text", ["", " \n", "?", "a\u0301 😀\u200d x", "\u200b. ไทย\n\n<|end|>"])
def test_any_output_gets_a_valid_row(tiny, text):
    rows = [answers()[0], answers(text=text)[1]]
    assert score(detect("span-probe", rows, fit=answers(), model=tiny("nli")), rows).metrics


def test_it_runs_on_words_too(tiny):
    predictions = detect("span-probe", summaries(), fit=summaries(), model=tiny("nli"))
    assert score(predictions, summaries()).metrics


def test_every_piece_of_a_sentence_that_is_cut_gets_a_vector(tiny):
    result = chunk(["span-probe"], [example("Why?", "so " * 200)], model=tiny("masked"))
    [raw] = result.scores["span-probe"]
    assert len(raw["vectors"]) == 200 * 32
    assert result.fallbacks["span-probe"] == {"The longer text was cut to fit 96 tokens": 1}


def test_a_model_with_a_decoder_is_refused(tiny):
    with pytest.raises(Refused, match="only an encoder"):
        detect("span-probe", answers(), fit=answers(), model=tiny("t5"))
