"""Choosing the sentences of the data that a model learns from."""

from collections.abc import Sequence
from dataclasses import replace

from shroom_scoring.kinds.datapoints import Dataset, Fields
from shroom_scoring.kinds.examples import Example, Span
from shroom_scoring.kinds.spans.labels import HARD
from shroom_scoring.kinds.words.pooling import either_type
from shroom_worker.detectors.builtin.tagger import pieces_of
from shroom_worker.detectors.sentences import claims_of
from shroom_worker.models.claims import Claim, LabelledClaim, sentences_of
from shroom_worker.runs.finishing import examples_of

FEWEST_WORDS, MOST_WORDS = 5, 50


def faithful_claims(examples: Sequence[Example]) -> list[Claim]:
    """Return the sentences that are known to be faithful: the sources' own, and the references'."""
    claims = dict.fromkeys(
        Claim(sentence, example.reference)
        for example in examples
        for text in (example.reference, example.target)
        for sentence in sentences_of(text)
    )
    return [each for each in claims if FEWEST_WORDS <= len(pieces_of(each.sentence)) <= MOST_WORDS]


def labelled_claims(dataset: Dataset) -> list[LabelledClaim]:
    """Return the sentences of a split's outputs, with the gold's label for each of their words."""
    labelled = []
    for example, item in zip(examples_of(dataset), dataset.items, strict=True):
        marked = _marked_spans(example, item.gold or {})
        for offset, claim in claims_of(example):
            pieces = pieces_of(claim.sentence)
            labels = [
                any(first < offset + end and last > offset + start for first, last, *_ in marked)
                for start, end in pieces
            ]
            with_parts = replace(claim, parts=[[piece] for piece in pieces])
            labelled.append(LabelledClaim(with_parts, labels))
    return labelled


def _marked_spans(example: Example, gold: Fields) -> Sequence[Span]:
    """Return the hallucinated spans of an output, from the gold of spans or of words."""
    if HARD in gold:
        return list(gold[HARD])
    return [word for word, label in zip(example.words, either_type(gold), strict=True) if label]
