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
    """For every token, the share of the sentence's tokens that are aligned."""
    counts = np.array([token != FULL_STOP for token in output])
    share = sum(place is not None for place in alignment) / max(int(counts.sum()), 1)
    return np.where(counts, share, np.nan)


def entropy_segments(unaligned: Sequence[bool], entropy: Sequence[float]) -> list[list[int]]:
    """An unaligned token joins the segment before it if it lowers that one's mean entropy."""
    segments: list[list[int]] = []
    for index in (index for index, flag in enumerate(unaligned) if flag):
        follows = segments and segments[-1][-1] == index - 1
        if follows and entropy[index] < fmean(entropy[member] for member in segments[-1]):
            segments[-1].append(index)
        else:
            segments.append([index])
    return segments


def beta_entropy(alignment: Alignment, output: Sequence[str], entropy: Sequence[float]) -> Scores:
    """For unaligned tokens, 1 / (H + 1), with the entropy H at their segment's first token."""
    unaligned = [
        p is None and token != FULL_STOP for p, token in zip(alignment, output, strict=True)
    ]
    scores = np.full(len(output), np.nan)
    for segment in entropy_segments(unaligned, entropy):
        scores[segment] = 1 / (entropy[segment[0]] + 1)
    return scores


def aligned_segments(alignment: Alignment) -> list[list[int]]:
    """The longest runs of tokens that follow each other in the source too."""
    segments: list[list[int]] = []
    for index, place in enumerate(alignment):
        if place is not None and index and alignment[index - 1] == place - 1:
            segments[-1].append(index)
        elif place is not None:
            segments.append([index])
    return segments


def alpha(alignment: Alignment, source_attention: ArrayLike) -> Scores:
    """For aligned tokens, their segment's mean association with the sentence's other segments.

    That is the encoder's mean attention between two segments' source tokens, in both directions.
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
