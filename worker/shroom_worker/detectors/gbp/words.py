"""Scoring an output's words from its forward pass, and scaling the scores to probabilities."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from shroom_scoring.kinds.examples import Span
from shroom_worker.detectors.gbp.alignment import FULL_STOP, align_by_attention, plain_piece, vote
from shroom_worker.detectors.gbp.scores import Scores, alpha, beta_align, beta_entropy
from shroom_worker.models.traces import ALIGNING_ATTENTION, ENTROPY, SOURCE_ATTENTION, Trace

ONLINE_RANGES = {"align": (0.0, 1.0), "entropy": (0.08, 0.71), "alpha": (0.0, 0.02)}
"""The paper's fixed range of each score, for scaling when there is no dataset to take one from."""

RawScores = dict[str, Any]
"""One output's unscaled scores.

`words` has each word's value of each score, `ranges` has each score's lowest and highest value over
all tokens, and `aligned_to` has each word's span in the source.
"""


def score_words(text: str, words: Sequence[Span], trace: Trace) -> RawScores:
    """Align the output to its source, and return the unscaled scores of its words."""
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

    word_scores: dict[str, list[float | None]] = {name: [] for name in scores}
    aligned_to = []
    for word in words:
        tokens = _tokens_of(word, text, spans)
        for name, values in scores.items():
            word_scores[name].append(_lowest(values[tokens]))
        places = [alignment[token] for token in tokens]
        source_spans = [trace.source.spans[place] for place in places if place is not None]
        aligned_to.append(_passage(source_spans))
    return {
        "words": word_scores,
        "ranges": {name: _range(values) for name, values in scores.items()},
        "aligned_to": aligned_to,
    }


def _sentences(text: str, output: Sequence[str], spans: Sequence[Span]) -> Iterator[slice]:
    """Yield the tokens of each sentence as a slice. One ends at a full stop before a space."""
    start = 0
    for index, (token, (_, end)) in enumerate(zip(output, spans, strict=True)):
        if (token == FULL_STOP and text[end : end + 1].isspace()) or index == len(output) - 1:
            yield slice(start, index + 1)
            start = index + 1


def _tokens_of(word: Span, text: str, spans: Sequence[Span]) -> list[int]:
    """Return the indices of the tokens that overlap a word.

    As in the authors' code, a lone punctuation mark is left out, unless the word has nothing else.
    """
    within = [
        index for index, (start, end) in enumerate(spans) if start < word[1] and end > word[0]
    ]
    wordlike = [index for index in within if not _is_punctuation(text[slice(*spans[index])])]
    return wordlike or within


def _is_punctuation(token: str) -> bool:
    return re.fullmatch(r"\s*[^\w\s]", token) is not None


def _lowest(values: Scores) -> float | None:
    """Return the score of a word's least faithful token, or None if no token has a score."""
    covered = values[~np.isnan(values)]
    return float(covered.min()) if covered.size else None


def _range(values: Scores) -> list[float]:
    """Return the lowest and the highest score, or an empty list if no token has a score."""
    covered = values[~np.isnan(values)]
    return [float(covered.min()), float(covered.max())] if covered.size else []


def _passage(spans: Sequence[Span]) -> Span | None:
    """Return the source span of a word's first aligned token, joined with those next to it."""
    if not spans:
        return None
    start, end = spans[0]
    for following in spans[1:]:
        if 0 <= following[0] - end <= 1:
            end = following[1]
    return [start, end]


def to_probabilities(
    raws: Sequence[RawScores | None], names: Collection[str], *, online: bool
) -> list[list[float] | None]:
    """Turn each output's raw scores into a probability of hallucination for each word.

    Each named score is scaled and inverted, and a word takes the highest result, or 0 if no score
    covers it. Online scaling uses the paper's fixed ranges, and offline scaling those of `raws`.
    """
    ranges = dict(ONLINE_RANGES)
    if not online:
        for name in names:
            ends = [end for raw in raws if raw for end in raw["ranges"][name]]
            if ends and min(ends) < max(ends):  # one value alone gives no scale
                ranges[name] = (min(ends), max(ends))

    def probabilities(raw: RawScores) -> list[float]:
        highest = np.zeros(len(raw["aligned_to"]))
        for name in names:
            low, high = ranges[name]
            scores = np.array(raw["words"][name], dtype=float)
            highest = np.fmax(highest, 1 - (scores - low) / (high - low))
        return [float(value) for value in highest.clip(0, 1)]

    return [probabilities(raw) if raw else None for raw in raws]
