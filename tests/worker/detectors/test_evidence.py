"""Which parts of an output and of a document a model gets to read."""

import pytest

from shroom_worker.detectors.evidence import mean_over_parts, parts_of
from shroom_worker.runs.offline import read_inputs
from shroom_worker.runs.outcomes import examples_of
from tests.worker.helpers import chunk, example

USUAL = {"evidence": "3"}
FILLER = "Nothing happens here. " * 400


def test_a_short_pair_is_read_whole_however_many_sentences_it_has():
    short = example("One. Two. Three. Four. Five.", "Two. Five.")
    assert parts_of(short, USUAL) == [short]


def test_every_pair_of_shroom_2024_is_read_whole(corpus):
    splits = read_inputs(sorted((corpus / "shroom-2024").glob("*.json")))
    examples = [each for _, dataset in splits for each in examples_of(dataset)]
    assert len(examples) == 4_080
    assert all(parts_of(each, USUAL) == [each] for each in examples)


@pytest.mark.parametrize(
    ("filler", "support", "claim"),
    [
        (FILLER, "The road closed at noon.", "The road closed."),
        ("今天没有发生什么事。" * 200, "图书馆在六点钟关门。", "图书馆六点关门。"),
        ("and so on " * 800, "the road closed at noon", "The road closed."),
    ],
    ids=["english", "chinese", "no full stops"],
)
def test_the_evidence_is_found_at_the_end_of_a_document(filler, support, claim):
    [part] = parts_of(example(filler + support, claim), USUAL)
    assert part.reference.endswith(support)
    assert len(part.reference) < 700


def test_an_output_gets_the_mean_of_its_sentences_or_no_score():
    known = {"Snow fell.": 1.0, "It rained.": 0.5}
    outputs = ["1. Snow fell.\n2. It rained.", "Snow fell. Who knows?", "42"]
    examples = [example(FILLER, output) for output in outputs]
    means = mean_over_parts(examples, USUAL, lambda parts: [known.get(p.output) for p in parts])
    assert means == [0.75, None, None]


@pytest.mark.model
@pytest.mark.parametrize("name", ["nli", "nli-reverse", "nli-probe"])
def test_a_model_reads_support_that_lies_beyond_its_length(tiny, name):
    texts = [example(FILLER + end, "The road closed.") for end in ("The road closed.", "No road.")]
    result = chunk([name], texts, model=tiny("nli"))
    assert result.scores[name][0] != pytest.approx(result.scores[name][1])
    assert result.fallbacks[name] == {}
    cut = chunk([name], texts, model=tiny("nli"), options={"evidence": "all"}).scores[name]
    assert cut[0] == pytest.approx(cut[1])
