"""Detectors that find outputs that repeat themselves, or that recur for different sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from shroom_scoring.kinds.baselines import Example
from shroom_worker.detectors.base import Detector, Family, WholeSplitDetector
from shroom_worker.detectors.context import Context

NGRAM_SIZE = 4


def top_count(text: str) -> int:
    """Return how often the text's most repeated n-gram of words occurs."""
    words = text.split()
    starts = range(len(words) - NGRAM_SIZE + 1)
    grams = Counter(tuple(words[start : start + NGRAM_SIZE]) for start in starts)
    return max(grams.values(), default=0)


class TopNgram(Detector):
    name = "tng"
    title = "Looping output"
    summary = "Flags outputs that repeat a phrase more often than their source does."
    family = Family.GUERREIRO
    method = (
        "How often the output's most repeated word 4-gram occurs, less the same count for the "
        "source. It finds outputs that loop. From Guerreiro, Voita and Martins (2023)."
    )
    flag_at = 2
    chunk_size = 2_000

    def score(self, examples: Sequence[Example], context: Context) -> list[int]:
        return [top_count(each.output) - top_count(each.source) for each in examples]


class RepeatedTargets(WholeSplitDetector):
    name = "rt"
    title = "Stock output"
    summary = "Flags an output that was also given for other sources."
    family = Family.GUERREIRO
    method = (
        "The number of different sources in the split that have this very output. It finds stock "
        "phrases that ignore the source. From Guerreiro, Voita and Martins (2023)."
    )
    flag_at = 2
    chunk_size = 2_000

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> list[int | None]:
        sources: dict[str, set[str]] = {}
        for example in examples:
            sources.setdefault(example.output.strip(), set()).add(example.source.strip())
        return [
            None if score is None else len(sources[example.output.strip()])
            for example, score in zip(examples, scores, strict=True)
        ]


DETECTORS = [TopNgram(), RepeatedTargets()]
