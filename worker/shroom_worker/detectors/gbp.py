"""BART-GBP, as pure functions over arrays: aligning tokens, scoring them, and scoring words.

From section 3.1 of Marfurt and Henderson, "Unsupervised Token-level Hallucination Detection from
Summary Generation By-products" (2022).

A score is NaN for a token that it does not cover. A full stop is neither aligned nor unaligned.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shroom_scoring.kinds.baselines import Span
from shroom_worker.models.traces import ALIGNING_ATTENTION, ENTROPY, SOURCE_ATTENTION, Trace

TOP_ATTENDED = 4
VOTING_WINDOW = 3
VOTING_ROUNDS = 10
FULL_STOP = "."

Alignment = list[int | None]
"""For each output token, its position in the source, or None if it is unaligned."""


def plain_piece(piece: str) -> str:
    """Return a token as it is compared: in lower case, without the marker of a space."""
    return piece.lstrip("Ġ▁").lower()


def align_by_attention(
    output: Sequence[str], source: Sequence[str], attention: ArrayLike
) -> Alignment:
    """Align each output token to the best-attended equal token among its top four in the source."""
    best = np.argsort(-np.asarray(attention), axis=1, kind="stable")[:, :TOP_ATTENDED].tolist()
    alignment: Alignment = []
    for token, places in zip(output, best, strict=True):
        matches = [place for place in places if source[place] == token]
        alignment.append(matches[0] if matches and token != FULL_STOP else None)
    return alignment


def vote(alignment: Alignment, output: Sequence[str], source: Sequence[str]) -> Alignment:
    """Correct an alignment by letting each token's neighbours vote on its place in the source.

    A neighbour votes for the place that the token would have if the two were copied together. In
    each round, all tokens are updated at once.
    """
    for _ in range(VOTING_ROUNDS):
        voted = [_voted_place(index, alignment, output, source) for index in range(len(output))]
        if voted == alignment:
            break
        alignment = voted
    return alignment


def _voted_place(
    index: int, alignment: Alignment, output: Sequence[str], source: Sequence[str]
) -> int | None:
    """Return the place that has at least half the votes and holds this token, or else its own."""
    if output[index] == FULL_STOP:
        return None
    votes: Counter[int] = Counter()
    for direction in (-1, 1):
        for distance in range(1, VOTING_WINDOW + 1):
            neighbour = index + direction * distance
            if not 0 <= neighbour < len(output) or output[neighbour] == FULL_STOP:
                break
            if (place := alignment[neighbour]) is not None:
                votes[place - direction * distance] += 1
    for place, count in votes.most_common():
        holds_token = 0 <= place < len(source) and source[place] == output[index]
        if holds_token and 2 * count >= votes.total():
            return place
    return alignment[index]


Scores = NDArray[np.float64]


def beta_align(alignment: Alignment, output: Sequence[str]) -> Scores:
    """Give every token the share of the sentence's tokens that are aligned."""
    is_counted = np.array([token != FULL_STOP for token in output])
    aligned = sum(place is not None for place in alignment)
    return np.where(is_counted, aligned / max(int(is_counted.sum()), 1), np.nan)


def entropy_segments(unaligned: Sequence[bool], entropy: Sequence[float]) -> list[list[int]]:
    """Group the indices of the unaligned tokens into segments.

    A token joins the segment just before it if it lowers that segment's mean entropy.
    """
    segments: list[list[int]] = []
    for index, is_unaligned in enumerate(unaligned):
        if not is_unaligned:
            continue
        follows = bool(segments) and segments[-1][-1] == index - 1
        if follows and entropy[index] < fmean(entropy[member] for member in segments[-1]):
            segments[-1].append(index)
        else:
            segments.append([index])
    return segments


def beta_entropy(alignment: Alignment, output: Sequence[str], entropy: Sequence[float]) -> Scores:
    """Give each unaligned token 1 / (H + 1), where H is the entropy at its segment's start."""
    unaligned = [
        place is None and token != FULL_STOP for place, token in zip(alignment, output, strict=True)
    ]
    scores = np.full(len(output), np.nan)
    for segment in entropy_segments(unaligned, entropy):
        scores[segment] = 1 / (entropy[segment[0]] + 1)
    return scores


def aligned_segments(alignment: Alignment) -> list[list[int]]:
    """Group the indices of the aligned tokens into runs that are consecutive in the source too."""
    segments: list[list[int]] = []
    for index, place in enumerate(alignment):
        if place is None:
            continue
        if index > 0 and alignment[index - 1] == place - 1:
            segments[-1].append(index)
        else:
            segments.append([index])
    return segments


def alpha(alignment: Alignment, source_attention: ArrayLike) -> Scores:
    """Give each aligned token its segment's mean association with the sentence's other segments.

    The association of two segments is the encoder's mean attention between their source tokens, in
    both directions.
    """
    attention = np.asarray(source_attention)
    segments = aligned_segments(alignment)
    places = [np.array([alignment[index] for index in segment]) for segment in segments]
    scores = np.full(len(alignment), np.nan)
    for segment, own in zip(segments, places, strict=True):
        strengths = [
            (attention[np.ix_(own, other)].mean() + attention[np.ix_(other, own)].mean()) / 2
            for other in places
            if other is not own
        ]
        scores[segment] = fmean(strengths) if strengths else np.nan
    return scores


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
