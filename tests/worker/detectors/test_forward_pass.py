"""Batched, padded results against a plain computation on one example."""

import re

import numpy as np
import pytest
import torch
import transformers

from shroom_worker.models import languages, traces
from shroom_worker.models.forward_pass import aligning_layers, trace_examples
from shroom_worker.models.generation import dropout_samples
from shroom_worker.models.runtime import load
from shroom_worker.models.seq2seq import Seq2Seq
from tests.worker.helpers import EXACT, EXAMPLES, chunk, example
from tests.worker.tiny_models import ARCHITECTURES, LONGEST, TAGS

pytestmark = pytest.mark.model

REAL_CHECKPOINT = "google/flan-t5-small"
HEURISTICS = ["seq-logprob", "attn-ign-src", "attn-to-eos"]
FRENCH = [example(each.source, each.output, source_language="fra_Latn") for each in EXAMPLES]


# The module's scope makes pytest run a checkpoint's tests in a row, so that it is loaded once.
@pytest.fixture(scope="module", params=[*ARCHITECTURES, REAL_CHECKPOINT])
def checkpoint(request, tiny, from_hub):
    if request.param in ARCHITECTURES:
        return tiny(request.param)
    return from_hub(request.param)


@pytest.fixture(scope="module")
def plain_passes(checkpoint):
    """Return each example's inputs, its result with attentions, and its forced tokens' count."""
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        checkpoint, attn_implementation="eager"
    )
    is_nllb = network.config.model_type == "m2m_100"
    tokenizer_class = transformers.NllbTokenizer if is_nllb else transformers.AutoTokenizer
    tokenizer, passes = tokenizer_class.from_pretrained(checkpoint), []
    for each in FRENCH:
        if is_nllb:
            tokenizer.src_lang, tokenizer.tgt_lang = each.source_language, "eng_Latn"
        inputs = tokenizer(each.source, text_target=each.output, return_tensors="pt")
        with torch.no_grad():
            result = network(**inputs, output_attentions=True)
        passes.append((inputs, result, int(network.config.model_type in ("bart", "m2m_100"))))
    return passes


def plain_scores(inputs, result, forced):
    log_probs = result.logits[0].log_softmax(-1).gather(1, inputs.labels.T)[forced:]
    attention = result.cross_attentions[-1][0].mean(0)[forced:]
    ignored = attention.sum(0)[forced:-1] < 0.2
    return [log_probs.mean().item(), ignored.float().mean().item(), attention[:, -1].mean().item()]


def test_batched_scores_equal_plain_ones_from_one_padded_pass(checkpoint, plain_passes):
    network, shapes = load(Seq2Seq, checkpoint, EXACT.hardware).network, []

    def note(_, __, inputs):
        shapes.append((len(inputs["attention_mask"]), not inputs["attention_mask"].all()))

    with network.register_forward_pre_hook(note, with_kwargs=True):
        scores = chunk(HEURISTICS, FRENCH, model=checkpoint).scores
    expected = [plain_scores(*each) for each in plain_passes]
    np.testing.assert_allclose(np.array(list(scores.values())).T, expected, atol=1e-4)
    assert sum(size for size, _ in shapes) == len(FRENCH)
    assert any(is_padded for _, is_padded in shapes)


def test_the_aligning_layers_attention_equals_the_models_own(checkpoint, plain_passes):
    model = load(Seq2Seq, checkpoint, EXACT.hardware)
    found = trace_examples(model, FRENCH, [traces.ALIGNING_ATTENTION, traces.SOURCE_ATTENTION])
    for trace, (_, result, forced) in zip(found, plain_passes, strict=True):
        layers = aligning_layers(len(result.cross_attentions))
        for name, own, first in (
            (traces.ALIGNING_ATTENTION, result.cross_attentions, forced),
            (traces.SOURCE_ATTENTION, result.encoder_attentions, 0),
        ):
            expected = torch.cat([own[layer] for layer in layers]).mean((0, 1))[first:]
            np.testing.assert_allclose(trace.arrays[name], expected, atol=1e-4)
    assert aligning_layers(12) == [9, 10]


def test_bart_gbp_gives_each_word_a_score_on_every_architecture(checkpoint):
    raws = chunk(["bart-gbp"], FRENCH, model=checkpoint, options={"scores": "alpha"}).scores[
        "bart-gbp"
    ]
    for each, raw in zip(FRENCH, raws, strict=True):
        assert len(raw["words"]["align"]) == len(each.words)
        assert all(0 <= share <= 1 for share in raw["words"]["align"])


def test_entropy_is_what_generation_saw(tiny):
    model = Seq2Seq(tiny("bart"), EXACT.hardware)
    rules = model.network.generation_config
    rules.no_repeat_ngram_size, rules.min_length = 3, 9
    [trace] = trace_examples(model, [example("A source.", "ab ab abc ab")], [traces.ENTROPY])
    sequence = torch.tensor([[model.start_id, *trace.output.ids]])
    logits = model.network(torch.tensor([trace.source.ids]), decoder_input_ids=sequence).logits
    processors = transformers.LogitsProcessorList(
        [transformers.NoRepeatNGramLogitsProcessor(3), transformers.MinLengthLogitsProcessor(9, 2)]
    )
    steps = [
        processors(sequence[:, : n + 1], logits[:, n]) for n in range(1, sequence.shape[1] - 1)
    ]
    expected = torch.special.entr(torch.cat(steps).softmax(-1)).sum(-1)
    np.testing.assert_allclose(trace.arrays[traces.ENTROPY], expected, atol=1e-4)


def test_mc_dsim_repeats_in_any_chunk_and_its_samples_differ(checkpoint):
    # The outputs are short, because their length sets the number of steps that are generated.
    short = [
        example("It rains.", "Rain.", source_language="fra_Latn"),
        example("The last bus left.", "A bus.", source_language="fra_Latn"),
    ]
    model = load(Seq2Seq, checkpoint, EXACT.hardware)
    first, again, other = (dropout_samples(model, short[1], 10, seed, print) for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 10
    assert len(set(first)) > 1
    assert not model.network.training
    together = chunk(["mc-dsim"], short, model=checkpoint).scores["mc-dsim"]
    assert chunk(["mc-dsim"], short[1:], model=checkpoint).scores["mc-dsim"] == together[1:]
    if checkpoint == REAL_CHECKPOINT:  # a random one may score 0 with any seed
        assert together[1] > 0


def test_fallbacks_are_counted_and_never_get_a_score_made_up(tiny):
    examples = [
        example("word " * 200, "Short."),
        example("A source.", " "),
        example("", "An output."),
    ]
    result = chunk(HEURISTICS, examples, model=tiny("pegasus"))
    assert [score is None for score in result.scores["attn-to-eos"]] == [False, True, True]
    assert result.fallbacks["attn-to-eos"] == {
        f"The source was cut to {LONGEST} tokens": 1,
        "No score: the output is empty": 1,
        "No score: the source is empty": 1,
    }


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("Привет, Tom", TAGS[7:9]),
        ("नमस्ते", ["hin_Deva"]),
        ("駅まで", ["jpn_Jpan"]),
        ("Oui", TAGS[:7]),
        ("12", TAGS),
    ],
)
def test_a_sources_script_narrows_its_tags(text, tags):
    assert languages.tags_of_script(text, TAGS) == tags


def test_without_a_language_nllb_takes_the_tag_under_which_the_output_is_likeliest(tiny):
    def run(source, language=""):
        return chunk(
            ["seq-logprob"], [example(source, "Yes", source_language=language)], model=tiny("nllb")
        )

    for source, tags in (("Да", TAGS[7:9]), ("Oui", TAGS[:7])):
        each = [run(source, tag).scores["seq-logprob"][0] for tag in tags]
        assert run(source).scores["seq-logprob"] == pytest.approx([max(each)])
        assert max(each) > min(each)
    assert run("Oui").fallbacks["seq-logprob"] == {"The source's language was guessed": 1}


def test_nli_equals_a_plain_computation_at_any_length(from_hub):
    name = from_hub("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
    examples = [
        *EXAMPLES,
        example("The river rose again. " * 60, "It flooded."),
        example("So long. " * 300, "No."),
    ]
    result = chunk(["nli"], examples, options={"evidence": "all"})
    assert re.fullmatch(f"{name}@[0-9a-f]{{12}}", result.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, dtype=torch.float32
    )
    for each, score in zip(examples, result.scores["nli"], strict=True):
        inputs = tokenizer(
            each.source, each.output, truncation=True, max_length=512, return_tensors="pt"
        )
        with torch.inference_mode():
            expected = network(**inputs).logits.softmax(-1)[0, 0].item()
        assert score == pytest.approx(expected, abs=1e-4)
    assert result.fallbacks["nli"] == {"The longer text was cut to fit 512 tokens": 1}
