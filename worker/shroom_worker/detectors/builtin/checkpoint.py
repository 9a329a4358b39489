"""Detectors that look inside the checkpoint that wrote the output.

They read its confidence, its attention, or its samples under dropout. BART-GBP's algorithm is in
`shroom_worker.detectors.gbp`.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from shroom_scoring.kinds.baselines import Example
from shroom_scoring.kinds.datapoints import text_digest
from shroom_worker.detectors.base import Detector, Family, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.gbp import ONLINE_RANGES, RawScores, score_words, to_probabilities
from shroom_worker.models.traces import (
    ALIGNING_ATTENTION,
    ENTROPY,
    LAST_ATTENTION,
    LOG_PROBS,
    SOURCE_ATTENTION,
    Trace,
)


class TraceDetector(Detector):
    """A detector that reads the checkpoint's forward pass over the given source and output."""

    needs = Needs.CHECKPOINT
    chunk_size = 128

    def read(self, example: Example, trace: Trace) -> Any:
        """Return one example's raw score from the arrays that `reads` names."""
        raise NotImplementedError

    def score(self, examples: Sequence[Example], context: Context) -> list[Any]:
        from shroom_worker.models.forward_pass import trace_examples
        from shroom_worker.models.seq2seq import Seq2Seq

        model = context.load(Seq2Seq)
        traces = context.once(
            f"traces of {[each.key for each in examples]}",
            lambda: trace_examples(model, examples, context.reads),
        )
        for trace in traces:
            for fallback in trace.fallbacks:
                context.count(fallback)
        return [self.read(example, trace) for example, trace in zip(examples, traces, strict=True)]


class SequenceLogProbability(TraceDetector):
    name = "seq-logprob"
    title = "The generator's confidence"
    summary = "Flags outputs that the model which wrote them finds unlikely."
    family = Family.GUERREIRO
    method = (
        "The checkpoint's mean log-probability of the output's tokens, the end token included. "
        "Low confidence is suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    suspicious = "low"
    reads = frozenset({LOG_PROBS})

    def read(self, example: Example, trace: Trace) -> float:
        return float(trace.arrays[LOG_PROBS].mean())


IGNORED_BELOW = 0.2


class IgnoredSource(TraceDetector):
    name = "attn-ign-src"
    title = "Ignored source"
    summary = "Flags outputs whose generator barely attended to much of the source."
    family = Family.GUERREIRO
    version = f"1,layer=last,heads=mean,below={IGNORED_BELOW}"
    method = (
        "The share of source tokens whose attention from the last decoder layer, summed over the "
        "output's steps, is under 0.2. From Guerreiro, Voita and Martins (2023)."
    )
    reads = frozenset({LAST_ATTENTION})

    def read(self, example: Example, trace: Trace) -> float | None:
        own_tokens = slice(trace.source.first, trace.source.end)
        received = trace.arrays[LAST_ATTENTION].sum(axis=0)[own_tokens]
        return float((received < IGNORED_BELOW).mean()) if received.size else None


class AttentionToEnd(TraceDetector):
    name = "attn-to-eos"
    title = "Attention on the end token"
    summary = "Flags outputs whose generator attended mostly to the source's end."
    family = Family.GUERREIRO
    version = "1,layer=last,heads=mean"
    method = (
        "The last decoder layer's mean attention on the source's end token, which says nothing of "
        "its content. From Guerreiro, Voita and Martins (2023)."
    )
    reads = frozenset({LAST_ATTENTION})

    def read(self, example: Example, trace: Trace) -> float:
        return float(trace.arrays[LAST_ATTENTION][:, trace.source.end].mean())


# Pairs come first, because the first value, align+entropy, is the default.
_COMBINATIONS = ["+".join(each) for size in (2, 1, 3) for each in combinations(ONLINE_RANGES, size)]


class BartGbp(TraceDetector):
    name = "bart-gbp"
    title = "Attention and entropy"
    summary = "Marks words that the generator neither copied nor was sure of."
    family = Family.BART_GBP
    method = (
        "Aligns the output to the source by the checkpoint's cross-attention. A word is suspicious "
        "if little of its sentence is aligned, or if it is unaligned and was generated with high "
        "entropy. It is made for outputs that copy much of their source, such as summaries, and "
        "isn't expected to work on translations or definitions. From Marfurt and Henderson (2022)."
    )
    kinds = ("words", "binary")
    options = {"scores": _COMBINATIONS, "scaling": ("offline", "online")}
    reads = frozenset({ALIGNING_ATTENTION, ENTROPY})
    chunk_size = 32

    def reads_with(self, options: Mapping[str, str]) -> frozenset[str]:
        if "alpha" in options["scores"]:
            return self.reads | {SOURCE_ATTENTION}
        return self.reads

    def read(self, example: Example, trace: Trace) -> RawScores:
        return score_words(example.output, example.words, trace)

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> list[Any]:
        names = options["scores"].split("+")
        scaled = to_probabilities(scores, names, online=options["scaling"] == "online")
        return [
            {"word_probs": probabilities, "aligned_to": raw["aligned_to"]} if raw else None
            for raw, probabilities in zip(scores, scaled, strict=True)
        ]


SAMPLES = 10


class _NoSynonyms:
    """A stand-in for WordNet, which would have to be downloaded."""

    def synsets(self, word: str) -> list[None]:
        return []


def meteor(output: str, sample: str) -> float:
    """Return the sample's METEOR score against the output, with exact and stem matches."""
    from nltk.translate.meteor_score import single_meteor_score

    words = [re.findall(r"\w+|[^\w\s]", text) for text in (output, sample)]
    return float(single_meteor_score(*words, wordnet=_NoSynonyms()))


def seed_of(example: Example) -> int:
    """Derive a seed from an example's texts, so that it is the same in any chunk or worker."""
    return int(text_digest([example.source, example.output]), 16) >> 1


class DropoutSimilarity(Detector):
    name = "mc-dsim"
    title = "Stability under dropout"
    summary = "Flags outputs that the generator doesn't write again when it is disturbed."
    family = Family.GUERREIRO
    version = f"1,samples={SAMPLES},search=greedy,meteor=exact+stem"
    method = (
        "The mean METEOR between the output and ten that the checkpoint generates with dropout on. "
        "An output that doesn't come back is suspicious. The samples are seeded, but repeat only "
        "on the same device and precision. From Guerreiro, Voita and Martins (2023)."
    )
    needs = Needs.CHECKPOINT
    suspicious = "low"
    chunk_size = 16
    is_sampled = True

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from shroom_worker.models.generation import dropout_samples
        from shroom_worker.models.seq2seq import Seq2Seq

        model = context.load(Seq2Seq)
        scores = []
        for example in examples:
            samples = dropout_samples(model, example, SAMPLES, seed_of(example), context.count)
            scores.append(fmean(meteor(example.output, sample) for sample in samples))
        return scores


DETECTORS = [
    SequenceLogProbability(),
    IgnoredSource(),
    AttentionToEnd(),
    BartGbp(),
    DropoutSimilarity(),
]
