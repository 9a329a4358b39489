"""`llm-judge` on a model in this process."""

import pytest

from shroom_scoring import Refused
from shroom_worker.detectors.builtin.judges import PROMPT
from tests.worker.helpers import EXAMPLES, chunk, example

pytestmark = pytest.mark.model

NAME = "llm-judge"
CHAT = "{% for turn in messages %}[CLS] user {{ turn.content }} [SEP]{% endfor %} assistant"


def save_causal(folder, favourites):
    """A random GPT-2 that mostly answers with one of its favourite words."""
    import torch
    import transformers as tf

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "user", "assistant", "yes", "no"]
    words += sorted({word for each in EXAMPLES for word in each.source.lower().split()} - {"yes"})
    tokenizer = tf.BertTokenizer({word: number for number, word in enumerate(words)})
    tokenizer.chat_template = CHAT
    tf.set_seed(0)
    config = tf.GPT2Config(vocab_size=len(words), n_positions=64, n_embd=16, n_layer=1, n_head=2)
    config.initializer_range = 0.5
    network = tf.GPT2LMHeadModel(config)
    with torch.no_grad():
        network.transformer.ln_f.bias[0] = 10
        network.lm_head.weight[:, 0] = torch.tensor([word in favourites for word in words])
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    return save_causal(tmp_path_factory.mktemp("causal"), {"yes", "no"})


def test_a_model_that_answers_something_else_is_refused(tmp_path):
    with pytest.raises(Refused, match='starts with "market"'):
        chunk([NAME], model=save_causal(tmp_path, {"market"}))


def test_a_padded_batch_equals_each_chat_alone(causal):
    import torch
    import transformers as tf

    network = tf.AutoModelForCausalLM.from_pretrained(causal)
    tokenizer = tf.AutoTokenizer.from_pretrained(causal)
    plain = []
    for each in EXAMPLES:
        prompt = PROMPT.format(reference=each.reference, output=each.output)
        text = f"[CLS] user {prompt} [SEP] assistant"
        logits = network(torch.tensor([tokenizer.encode(text, add_special_tokens=False)])).logits
        plain.append(logits[0, -1, [7, 8]].softmax(0)[1].item())
    assert chunk([NAME], model=causal).scores[NAME] == pytest.approx(plain, abs=1e-5)
    assert max(plain) - min(plain) > 0.01


def test_a_long_reference_is_shortened_and_the_question_is_not(causal):
    texts = [example("the market " * 50, "It opens.")]
    result = chunk([NAME], texts, model=causal)
    assert list(result.fallbacks[NAME].values()) == [1]
    assert 0 < result.scores[NAME][0] < 1
    for prompt, cause in (("Is it true?", "needs {output}"), ("no " * 99 + "{output}", "too long")):
        with pytest.raises(Refused, match=cause):
            chunk([NAME], model=causal, options={"prompt": prompt})


def test_a_real_encoder_decoder_doubts_a_contradiction_more(from_hub):
    source = "The library closes at six on weekdays."
    texts = [example(source, source), example(source, "The library never closes on weekdays.")]
    options = {
        "prompt": "Premise: {reference}\nHypothesis: {output}\n"
        "Does the premise entail the hypothesis?"
    }
    faithful, invented = chunk(
        [NAME], texts, model=from_hub("google/flan-t5-small"), options=options
    ).scores[NAME]
    assert faithful < invented
