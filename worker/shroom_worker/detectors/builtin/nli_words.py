"""A detector that spreads an inference model's doubt about a sentence over its new words."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shroom_scoring.kinds.examples import word_spans
from shroom_worker.detectors.base import Needs
from shroom_worker.detectors.builtin.nli import Entailment
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.sentences import Judgement, SentenceDetector
from shroom_worker.models.claims import Claim

_FOR_ANY_WORD = 0.2
"""The part of its sentence's doubt that a word gets even if it is copied from the premise."""


class WordEntailment(SentenceDetector):
    name = "nli-words"
    method = (
        "An inference model judges each sentence against the three source sentences that cover it "
        "best. A word gets the probability that its sentence isn't entailed, weighted by how new "
        "it and its neighbours are. It finds few errors that are made of the source's own words."
    )
    needs = Needs.MODEL
    models = Entailment.models
    is_always_proxy = False

    def judge(self, claims: Sequence[Claim], context: Context) -> list[list[Judgement]]:
        from shroom_worker.models.entailment import EntailmentModel

        pairs = [claim.as_pair() for claim in claims]
        entailments = context.load(EntailmentModel).entailment(pairs, context.count)
        return [
            judged_words(claim, premise, 1 - entailment)
            for claim, (premise, _), entailment in zip(claims, pairs, entailments, strict=True)
        ]


def judged_words(claim: Claim, premise: str, doubt: float) -> list[Judgement]:
    """Return each word of a claim with its part of the doubt, which grows with its novelty."""
    spans = word_spans(claim.sentence)
    in_source, in_premise = _stems(claim.source), _stems(premise)
    novelties = []
    for start, end in spans:
        stems = _stems(claim.sentence[start:end])
        if stems <= in_premise:
            novelties.append(0.0)
        else:
            novelties.append(0.5 if stems <= in_source else 1.0)
    smoothed = np.convolve([0, *novelties, 0], [0.25, 0.5, 0.25], mode="valid")
    return [
        (start, end, doubt * (_FOR_ANY_WORD + (1 - _FOR_ANY_WORD) * float(novelty)))
        for (start, end), novelty in zip(spans, smoothed, strict=True)
    ]


def _stems(text: str) -> set[str]:
    return {_stem(word) for word in re.findall(r"\w+", text.lower())}


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    from nltk.stem import PorterStemmer

    return str(PorterStemmer().stem(word))


DETECTORS = [WordEntailment()]
