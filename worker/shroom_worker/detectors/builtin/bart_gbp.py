"""The BART-GBP detector. Its algorithm is in `shroom_worker.detectors.gbp`."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.gbp.words import (
    ONLINE_RANGES,
    RawScores,
    score_words,
    to_probabilities,
)
from shroom_worker.detectors.tracing import TraceDetector
from shroom_worker.models.traces import ALIGNING_ATTENTION, ENTROPY, SOURCE_ATTENTION, Trace

# Pairs come first, because the first value, align+entropy, is the default.
_COMBINATIONS = ["+".join(each) for size in (2, 1, 3) for each in combinations(ONLINE_RANGES, size)]


class BartGbp(TraceDetector):
    name = "bart-gbp"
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


DETECTORS = [BartGbp()]
