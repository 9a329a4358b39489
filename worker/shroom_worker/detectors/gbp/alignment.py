"""Aligning an output's tokens to the source's, by cross-attention and then by voting."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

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
