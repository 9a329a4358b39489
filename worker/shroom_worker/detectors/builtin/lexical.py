import string
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, islice
from typing import Any

from shroom_scoring.kinds.examples import Example, word_spans
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Context

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _plain(word: str) -> str:
    return word.lower().translate(_NO_PUNCTUATION)


def longest_runs(
    words: Sequence[str], source: Sequence[str], shortest: int
) -> list[tuple[int, int, int]]:
    """The start in `words`, the start in `source` and the length of each run, taken greedily."""
    places: dict[str, list[int]] = {}
    for place, word in enumerate(source):
        places.setdefault(word, []).append(place)
    free = [True] * len(words)
    runs: list[tuple[int, int, int]] = []
    while True:
        best, following = (0, 0, 0), dict[int, int]()
        for start in reversed(range(len(words))):
            matches = places.get(words[start], []) if free[start] else []
            following = {place: following.get(place + 1, 0) + 1 for place in matches}
            for place, length in following.items():
                best = max(best, (length, -start, -place))  # ties: first in the output, then source
        length, start, place = best[0], -best[1], -best[2]
        if length < shortest:
            return runs
        runs.append((start, place, length))
        free[start : start + length] = [False] * length


class Lexical(Detector):
    kinds = ("words",)

    def __init__(self, shortest: int) -> None:
        self.shortest = shortest
        self.name = f"lexical-{shortest}"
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
        source = [_plain(word) for word in written]
        sentence_of = [0, *accumulate(word.endswith(".") for word in written)]
        words = (_plain(example.output[start:end]) for start, end in example.words)
        probabilities, aligned_to = [], []
        for size in example.sentences or [len(example.words)]:
            runs = longest_runs(list(islice(words, size)), source, self.shortest)
            drawn: Counter[int] = Counter()
            for _, place, length in runs:
                drawn[sentence_of[place]] += length
            own, places = [1.0] * size, list[Any]([None] * size)
            for start, place, length in runs:
                own[start : start + length] = [
                    1 - drawn[sentence_of[place]] / drawn.total()
                ] * length
                places[start : start + length] = spans[place : place + length]
            probabilities += own
            aligned_to += places
        return {"word_probs": probabilities, "aligned_to": aligned_to}


DETECTORS = [Lexical(1), Lexical(2), Lexical(3)]
