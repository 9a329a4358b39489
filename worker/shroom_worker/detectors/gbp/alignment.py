"""Aligning an output's tokens to the source's, by cross-attention and then by voting."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

TOP = 4
WINDOW = 3
ROUNDS = 10
FULL_STOP = "."

Alignment = list[int | None]
"""For each output token, its position in the source."""


def plain_piece(piece: str) -> str:
    """Tokens match when they are equal in lower case, without the marker of a space."""
    return piece.lstrip("Ġ▁").lower()


def align_by_attention(
    output: Sequence[str], source: Sequence[str], attention: ArrayLike
) -> Alignment:
    """The best-attended match among each token's four best-attended source tokens."""
    best = np.argsort(-np.asarray(attention), axis=1, kind="stable")[:, :TOP].tolist()
    return [
        None
        if token == FULL_STOP
        else next((place for place in places if source[place] == token), None)
        for token, places in zip(output, best, strict=True)
    ]


def vote(alignment: Alignment, output: Sequence[str], source: Sequence[str]) -> Alignment:
    """Let neighbours place each token on their diagonal. All positions update together."""
    for _ in range(ROUNDS):
        voted = [_voted(index, alignment, output, source) for index in range(len(output))]
        if voted == alignment:
            break
        alignment = voted
    return alignment


def _voted(
    index: int, alignment: Alignment, output: Sequence[str], source: Sequence[str]
) -> int | None:
    if output[index] == FULL_STOP:
        return None
    votes: Counter[int] = Counter()
    for direction in (-1, 1):
        for distance in range(1, WINDOW + 1):
            neighbour = index + direction * distance
            if not 0 <= neighbour < len(output) or output[neighbour] == FULL_STOP:
                break
            if (place := alignment[neighbour]) is not None:
                votes[place - direction * distance] += 1
    for place, count in votes.most_common():
        if (
            2 * count >= votes.total()
            and 0 <= place < len(source)
            and source[place] == output[index]
        ):
            return place
    return alignment[index]
