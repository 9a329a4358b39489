"""How feqa, dae and tagger turn their models' outputs into word probabilities."""

import pytest
import torch

from shroom_scoring import Refused
from shroom_worker.detectors.builtin.claims import token_f1
from shroom_worker.detectors.registry import detector_named
from shroom_worker.models import questions, runtime
from shroom_worker.models.claims import Claim, passage_about, sentences_of
from shroom_worker.models.classifier import Classifier
from tests.worker.helpers import EXACT, chunk, example
from tests.worker.rivals import SOURCES, train, word_rows, write_rows

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("parser")]


def word_probs(name, item, **choices):
    raw = chunk([name], [item], **choices).scores[name]
    return detector_named(name).finish([item], raw, {})[0]["word_probs"]


def test_sentences_end_at_closing_marks_and_lines_but_not_at_titles_or_decimals():
    text = 'Mr. J. Hill paid 2.5 pounds. "Why?" he asked\n\n 他来了。好 '
    expected = ["Mr. J. Hill paid 2.5 pounds.", '"Why?"', "he asked", "他来了。", "好"]
    assert sentences_of(text) == expected


def test_a_long_source_gives_the_sentences_that_cover_the_topic_in_their_order():
    source = "Rain fell all day. The mayor resigned. The mayor resigned again. It was in Oslo."

    def passage(room):
        topic = "In Oslo, the mayor resigned."
        return passage_about(topic, source, room, lambda texts: [len(t.split()) for t in texts])

    assert passage(7) == "The mayor resigned. It was in Oslo."
    assert (passage(1), passage(15)) == ("The mayor resigned.", source)


def test_token_f1_ignores_case_punctuation_and_articles():
    assert token_f1("The New York office.", "an office in new york") == pytest.approx(6 / 7)


def test_feqa_gives_a_word_one_less_the_mean_f1_of_its_spans(tiny, monkeypatch):
    monkeypatch.setattr(questions, "write_questions", lambda _, asked: [a for _, a in asked])
    answers = {"New York": "York", "New": "New", "York": "Leeds", "roads": "the roads"}
    monkeypatch.setattr(
        questions.Reader, "answers", lambda _, asked, *rest: [answers[q] for q, _ in asked]
    )
    item = example(SOURCES[0], "It closed. She closed the New York roads.")
    probabilities = word_probs("feqa", item, model=f"{tiny('t5')},{tiny('reader')}")
    assert probabilities == pytest.approx([0, 0, 0, 0, 0, 1 / 6, 2 / 3, 0])


def test_feqa_runs_both_models_and_names_them_and_the_parser(tiny):
    items = [example(SOURCES[0] * 9, "She visited Oslo."), example("Yes.", "It closed.")]
    result = chunk(["feqa"], items, model=f"{tiny('t5')}, {tiny('reader')}")
    assert [[span[:2] for span in each["spans"]] for each in result.scores["feqa"]] == [
        [[12, 16]],
        [],
    ]
    assert result.model == f"en_pipeline@0.0.0+{tiny('t5')}+{tiny('reader')}"
    assert list(result.fallbacks["feqa"].values()) == [1]


def test_the_readers_answer_is_the_best_short_span_of_the_source(tiny):
    reader = runtime.load(questions.Reader, tiny("reader"), EXACT.hardware)
    asked = [("Where?", SOURCES[0]), ("What opened last week?", "The road.")]
    for pair, answer in zip(asked, reader.answers(asked, 96, lambda *_: None), strict=True):
        inputs = reader.tokenizer(*pair, return_tensors="pt")
        logits = reader.network(**inputs)
        inside = [place for place, text in enumerate(inputs.sequence_ids()) if text == 1]
        spans = [(first, last) for first in inside for last in inside if 0 <= last - first < 15]
        first, last = max(spans, key=lambda s: logits[0][0, s[0]] + logits[1][0, s[1]])
        assert (
            answer == pair[1][inputs.token_to_chars(first).start : inputs.token_to_chars(last).end]
        )
    assert reader.answers([("Where?", "\u200b")], 96, lambda *_: None) == [""]


def test_dae_is_a_linear_layer_over_head_and_child_and_a_word_takes_its_worst_arc(tmp_path, tiny):
    data = write_rows(tmp_path / "train.jsonl", word_rows(SOURCES))
    train("dae", data, tmp_path / "m", tiny, "--epochs", 1)
    model = runtime.load(Classifier, str(tmp_path / "m"), EXACT.hardware)
    item = example("A source.", "She closed the road.")
    inputs = model.tokenizer(item.output, item.source, return_tensors="pt")
    states = model.network.bert(**inputs).last_hidden_state[0]
    she, closed, _, road = (states[slice(*inputs.word_to_tokens(w))].mean(0) for w in range(4))
    layer = model.network.classifier
    first, second = (
        float((layer.weight.flatten() @ torch.cat([closed, child]) + layer.bias.sum()).sigmoid())
        for child in (she, road)
    )
    expected = [first, max(first, second), 0, second]
    assert word_probs("dae", item, model=model.name) == pytest.approx(expected, abs=1e-6)

    counts = {}
    long = Claim("x " * 200, "A source.", [[(0, 1), (2, 3)], [(0, 1), (398, 399)]])
    [[read, cut]] = model.probabilities([long], counts.__setitem__)
    assert (read > 0, cut, counts["Sentences whose end was cut, to fit 96 tokens"]) == (
        True,
        None,
        1,
    )


def test_a_missing_parser_is_named_with_the_command_that_installs_it(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("SHROOM_PARSER", str(tmp_path))
    with pytest.raises(Refused, match=f"Can't load the parser {tmp_path}: .* make parser"):
        chunk(["feqa"], model=f"{tiny('t5')},{tiny('reader')}")
