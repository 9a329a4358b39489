"""From one pass over an output to its words' scores, and from those to probabilities."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from shroom_scoring.kinds.examples import Span
from shroom_worker.detectors.gbp.alignment import FULL_STOP, align_by_attention, plain_piece, vote
from shroom_worker.detectors.gbp.scores import Scores, alpha, beta_align, beta_entropy
from shroom_worker.models.traces import ALIGNING_ATTENTION, ENTROPY, SOURCE_ATTENTION, Trace

ONLINE_RANGES = {"align": (0.0, 1.0), "entropy": (0.08, 0.71), "alpha": (0.0, 0.02)}
"""The paper's, for scaling without a dataset."""

Raw = dict[str, Any]
"""Unscaled: for each score, each word's value and all tokens' range. And each word's alignment."""


def score_words(text: str, words: Sequence[Span], trace: Trace) -> Raw:
    own = slice(trace.output.first, trace.output.end)
    output = [plain_piece(piece) for piece in trace.output.pieces[own]]
    source = [plain_piece(piece) for piece in trace.source.pieces]
    spans, arrays = trace.output.spans[own], trace.arrays
    attended = align_by_attention(output, source, arrays[ALIGNING_ATTENTION][: len(output)])
    alignment = vote(attended, output, source)

    scores = {name: np.full(len(output), np.nan) for name in ONLINE_RANGES}
    for part in _sentences(text, output, spans):
        scores["align"][part] = beta_align(alignment[part], output[part])
        entropy = arrays[ENTROPY][part].tolist()
        scores["entropy"][part] = beta_entropy(alignment[part], output[part], entropy)
        if SOURCE_ATTENTION in arrays:
            scores["alpha"][part] = alpha(alignment[part], arrays[SOURCE_ATTENTION])

    tokens = [_tokens_of(word, text, spans) for word in words]
    places = [
        [trace.source.spans[p] for t in each if (p := alignment[t]) is not None] for each in tokens
    ]
    return {
        "words": {
            name: [_lowest(values[each]) for each in tokens] for name, values in scores.items()
        },
        "ranges": {name: _range(values) for name, values in scores.items()},
        "aligned_to": [_passage(each) for each in places],
    }


def _sentences(text: str, output: Sequence[str], spans: Sequence[Span]) -> Iterator[slice]:
    """A sentence ends at a full stop that a space follows."""
    start = 0
    for index, (token, (_, end)) in enumerate(zip(output, spans, strict=True)):
        if (token == FULL_STOP and text[end : end + 1].isspace()) or index == len(output) - 1:
            yield slice(start, index + 1)
            start = index + 1


def _tokens_of(word: Span, text: str, spans: Sequence[Span]) -> list[int]:
    """By character offsets. As in the authors' code, a lone punctuation mark doesn't count."""
    within = [
        index for index, (start, end) in enumerate(spans) if start < word[1] and end > word[0]
    ]
    return [i for i in within if not re.fullmatch(r"\s*[^\w\s]", text[slice(*spans[i])])] or within


def _lowest(values: Scores) -> float | None:
    """The least faithful token gives its word the highest probability."""
    covered = values[~np.isnan(values)]
    return float(covered.min()) if covered.size else None


def _range(values: Scores) -> list[float]:
    covered = values[~np.isnan(values)]
    return [float(covered.min()), float(covered.max())] if covered.size else []


def _passage(spans: Sequence[Span]) -> Span | None:
    """Where a word's first aligned token lies in the source, with those that follow it there."""
    if not spans:
        return None
    start, end = spans[0]
    for following in spans[1:]:
        if 0 <= following[0] - end <= 1:
            end = following[1]
    return [start, end]


def to_probabilities(
    raws: Sequence[Raw | None], names: Collection[str], *, online: bool
) -> list[list[float] | None]:
    """Scale and invert each named score, and give each word the highest. Uncovered words get 0."""
    ranges = dict(ONLINE_RANGES)
    for name in () if online else names:
        ends = [end for raw in raws if raw for end in raw["ranges"][name]]
        if ends and min(ends) < max(ends):  # one value alone gives no scale
            ranges[name] = (min(ends), max(ends))

    def probabilities(raw: Raw) -> list[float]:
        highest = np.zeros(len(raw["aligned_to"]))
        for name in names:
            (low, high), scores = ranges[name], np.array(raw["words"][name], dtype=float)
            highest = np.fmax(highest, 1 - (scores - low) / (high - low))
        return [float(value) for value in highest.clip(0, 1)]

    return [probabilities(raw) if raw else None for raw in raws]
