"""Detectors that measure how much of an output's wording is in its reference or its source."""

import string
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, islice
from typing import Any

from shroom_scoring.kinds.baselines import Example, word_spans
from shroom_worker.detectors.base import Detector, Family
from shroom_worker.detectors.context import Context


class Chrf(Detector):
    name = "chrf"
    title = "Character overlap"
    summary = "Flags outputs that share little wording with their reference."
    family = Family.GUERREIRO
    is_recommended = True
    method = (
        "sacrebleu's sentence-level chrF2 between the output and its reference. Little overlap is "
        "suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    suspicious = "low"
    chunk_size = 1_000

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from sacrebleu.metrics.chrf import CHRF

        metric = CHRF()
        return [metric.sentence_score(each.output, [each.reference]).score for each in examples]


_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _normalized(word: str) -> str:
    return word.lower().translate(_NO_PUNCTUATION)


def longest_runs(
    words: Sequence[str], source: Sequence[str], shortest: int
) -> list[tuple[int, int, int]]:
    """Find the runs of `words` that also occur in `source`, taking the longest first.

    A run is its start in `words`, its start in `source` and its length, which is at least
    `shortest`. No two runs share a word of `words`.
    """
    places: dict[str, list[int]] = {}
    for place, word in enumerate(source):
        places.setdefault(word, []).append(place)
    free = [True] * len(words)
    runs: list[tuple[int, int, int]] = []
    while True:
        start, place, length = _longest_free_run(words, free, places)
        if length < shortest:
            return runs
        runs.append((start, place, length))
        free[start : start + length] = [False] * length


def _longest_free_run(
    words: Sequence[str], free: Sequence[bool], places: dict[str, list[int]]
) -> tuple[int, int, int]:
    """Return the longest run of free words. Ties go to the first in the output, then the source."""
    best = (0, 0, 0)
    length_from: dict[int, int] = {}
    # Going backwards, a run is one word longer than the run that starts at the next word.
    for start in reversed(range(len(words))):
        matches = places.get(words[start], []) if free[start] else []
        length_from = {place: length_from.get(place + 1, 0) + 1 for place in matches}
        for place, length in length_from.items():
            best = max(best, (length, -start, -place))
    length, negated_start, negated_place = best
    return -negated_start, -negated_place, length


class Lexical(Detector):
    kinds = ("words",)
    family = Family.BART_GBP

    def __init__(self, shortest: int) -> None:
        self.shortest = shortest
        self.name = f"lexical-{shortest}"
        self.title = f"Copied runs of {shortest} or more words"
        self.summary = "Marks words that aren't in such a run, or that join two source sentences."
        self.is_recommended = shortest == 1
        self.method = (
            f"Greedily aligns runs of {shortest} or more words to the source. Unaligned words get "
            "1. Aligned ones get the share of their sentence's aligned words that come from other "
            "source sentences. From Marfurt and Henderson (2022)."
        )

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        return [self._score(example) for example in examples]

    def _score(self, example: Example) -> dict[str, Any]:
        spans = word_spans(example.source)
        written = [example.source[start:end] for start, end in spans]
        source = [_normalized(word) for word in written]
        sentence_of = [0, *accumulate(word.endswith(".") for word in written)]
        words = (_normalized(example.output[start:end]) for start, end in example.words)
        probabilities, aligned_to = [], []
        for size in example.sentences or [len(example.words)]:
            runs = longest_runs(list(islice(words, size)), source, self.shortest)
            words_by_source_sentence: Counter[int] = Counter()
            for _, place, length in runs:
                words_by_source_sentence[sentence_of[place]] += length
            aligned_words = words_by_source_sentence.total()
            sentence_probabilities = [1.0] * size
            source_spans: list[Any] = [None] * size
            for start, place, length in runs:
                share = words_by_source_sentence[sentence_of[place]] / aligned_words
                sentence_probabilities[start : start + length] = [1 - share] * length
                source_spans[start : start + length] = spans[place : place + length]
            probabilities += sentence_probabilities
            aligned_to += source_spans
        return {"word_probs": probabilities, "aligned_to": aligned_to}


DETECTORS = [Chrf(), Lexical(1), Lexical(2), Lexical(3)]
