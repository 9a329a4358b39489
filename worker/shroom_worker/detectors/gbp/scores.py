"""The three faithfulness scores of one sentence's tokens. Higher is more faithful.

Each is NaN for a token that it doesn't cover. A full stop is neither aligned nor unaligned.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shroom_worker.detectors.gbp.alignment import FULL_STOP, Alignment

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
