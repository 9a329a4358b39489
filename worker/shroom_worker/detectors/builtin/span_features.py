"""A fitted detector for spans and words that needs no neural model, and knows no language."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import regex

from shroom_scoring.kinds.binary.fitting import Numbers
from shroom_scoring.kinds.examples import Example, Span
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.fitted_pieces import FittedPieceDetector
from shroom_worker.models.claims import UNSPACED, sentence_spans

_PIECE = regex.compile(rf"(?V1)[{UNSPACED}]|[\w--[{UNSPACED}]]+|[^\w\s]+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_STEM = 4
"""How many of a word's first letters stand in for its stem."""
_SHARED = 8
"""How many of a piece's first features its neighbours see too."""


class SpanFeatures(FittedPieceDetector):
    name = "span-features"
    method = (
        "Gradient boosting predicts each word's share of votes from its overlap with the question "
        "or source, its digits, capitals, position and repetition, and the same for its "
        "neighbours. It has no neural model and checks no fact: it learns where errors tend to be."
    )

    def lacks(self, example: Example) -> str:
        """Accept an output with nothing to compare it with, since most features are its own."""
        return "" if example.words else "the output is empty"

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        scores = []
        for example in examples:
            pieces = [
                match.span()
                for start, end in example.words
                for match in _PIECE.finditer(example.output, start, end)
            ]
            scores.append({"pieces": pieces, "features": _features(example, pieces)})
        return scores

    def table(self, features: Numbers) -> Numbers:
        """Add the neighbours' features, and their means nearby, so far and in the whole output."""
        size, shared = len(features), features[:, :_SHARED]
        places = np.arange(size)
        edged = np.pad(shared, ((2, 2), (0, 0)), constant_values=-1)
        neighbours = [edged[places + 2 + step] for step in (-2, -1, 1, 2)]
        totals = np.pad(shared.cumsum(axis=0), ((1, 0), (0, 0)))
        starts, ends = (places - 4).clip(min=0), (places + 5).clip(max=size)
        nearby = (totals[ends] - totals[starts]) / (ends - starts)[:, None]
        overall = np.broadcast_to(shared.mean(axis=0), shared.shape)
        return np.hstack([features, *neighbours, nearby, totals[:-1], overall])


def _trigrams(word: str) -> set[str]:
    edged = f" {word} "
    return {edged[start : start + 3] for start in range(len(word))}


def _features(example: Example, pieces: Sequence[Span]) -> list[list[float]]:
    """Return the features of each piece. The first `_SHARED` describe the piece alone."""
    given = _PIECE.findall(example.reference.casefold())
    known, known_pairs = set(given), set(pairwise(given))
    stems = {word[:_STEM] for word in known}
    trigrams = {trigram for word in known for trigram in _trigrams(word)}
    sentence_starts = [start for start, _ in sentence_spans(example.output)]
    texts = [example.output[start:end] for start, end in pieces]
    in_all = Counter(text.casefold() for text in texts)
    seen: Counter[object] = Counter()
    rows, previous, since_known, in_sentence, last_sentence = [], "", 0, 0, 0
    for place, (text, (start, end)) in enumerate(zip(texts, pieces, strict=True)):
        word, sentence = text.casefold(), bisect_right(sentence_starts, start)
        in_sentence = in_sentence + 1 if sentence == last_sentence else 0
        is_new = word[:_STEM] not in stems
        since_known = since_known + 1 if is_new else 0
        has_digit = any(letter.isdigit() for letter in text)
        is_name = text[0].isupper() and in_sentence > 0
        row = [
            len(_trigrams(word) & trigrams) / len(_trigrams(word)),
            is_new,
            is_new and has_digit,
            is_new and is_name,
            not text[0].isalnum(),
            len(text),
            seen[word] > 0,
            (previous, word) in known_pairs,
            word in known,
            has_digit,
            text[0].isupper(),
            text.isascii(),
            bool(_UNSPACED.match(text)),
            example.output[end : end + 1].isspace(),
            in_all[word],
            seen[previous, word],
            since_known,
            in_sentence,
            sentence,
            len(sentence_starts) - sentence,
            example.output.count("\n", 0, start),
            place,
            len(pieces) - place,
            place / len(pieces),
            len(pieces),
            len(given),
        ]
        rows.append([round(float(value), 3) for value in row])
        seen.update([word, (previous, word)])
        previous, last_sentence = word, sentence
    return rows


DETECTORS = [SpanFeatures()]
