import pytest

from shroom_scoring.kinds.baselines import with_generation
from shroom_worker.detectors.builtin.span_features import logit_features
from tests.worker.helpers import example


def lowest_piece(output, tokens, doubted):
    """Return the text of the piece with the lowest logit, when one token's is low."""
    logits = [float(token != doubted) for token in tokens]
    made = example("", output, tokens=tokens, logits=logits)
    start, end = made.words[logit_features(made, made.words)[:, 1].argmin()]
    return output[start:end]


@pytest.mark.parametrize(
    ("output", "tokens", "doubted", "word"),
    [
        ("It opened in 1932.", ["It", "Ġopened", "Ġin", "Ġ19", "32", "."], "32", "1932."),
        ("Très tôt hier", ["Tr", "Ã¨s", "ĠtÃ´t", "Ġhier", "<|end|>"], "ĠtÃ´t", "tôt"),
        ("यह पुल नया है", ["▁यह", "▁पुल", "▁नया", "▁है", "</s>"], "▁नया", "नया"),
        ("a\n桥 b", ["<s>", "a", "<0x0A>", "<0xE6>", "<0xA1>", "<0xA5>", "▁b"], "▁b", "b"),
    ],
)
def test_a_logit_lands_on_its_tokens_word(output, tokens, doubted, word):
    assert lowest_piece(output, tokens, doubted) == word


@pytest.mark.parametrize("logits", [[1, 3], [1, 3, 3, 3, 3, 9]])
def test_there_may_be_more_or_fewer_logits_than_tokens(logits):
    made = example("", "a b c", tokens=["a", "b", "c"], logits=logits)
    first, second, third = logit_features(made, made.words)[:, 0]
    assert first < second == third


@pytest.mark.parametrize(
    ("tokens", "logits"),
    [(None, None), ("a b", "[1, 2]"), (["a", "b"], [1, None]), (["a", "b"], [2, 2]), ([], [1, 2])],
)
def test_logits_that_say_nothing_give_zeros(tokens, logits):
    inputs = {"model_output_tokens": tokens, "model_output_logits": logits}
    made = with_generation(example("", "a b"), inputs)
    assert logit_features(made, made.words).tolist() == [[0, 0, 0]] * 2
