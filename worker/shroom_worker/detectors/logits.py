"""Placing the logits of the model that made an output on the output's own characters."""

import re
from collections.abc import Sequence

import numpy as np

from shroom_scoring.kinds.binary.fitting import Numbers
from shroom_scoring.kinds.examples import Example, Span

_NO_TEXT = re.compile(r"^<.+>$|[\s▁ĠĊ]")
"""A special token, or a space or line break as tokenizers spell them."""
_ONE_BYTE = re.compile(r"<0x[2-9A-F][0-9A-F]>")


def logit_features(example: Example, pieces: Sequence[Span]) -> Numbers:
    """Return the first, lowest and mean logit of each piece's tokens, or zeros without logits.

    Models' logits have very different scales, so they are standardized within the output.
    """
    logits = np.array(example.logits[: len(example.tokens)], dtype=float)
    places = np.cumsum([0, *(len(letter.strip().encode()) for letter in example.output)])
    sizes = _sizes(example.tokens, places[-1])
    if not (len(logits) and logits.std() and sizes.any()):
        return np.zeros((len(pieces), 3))
    logits = (logits - logits.mean()) / logits.std()
    # The tokens are stretched over the output, since they often don't spell it exactly.
    ends = sizes.cumsum() * places[-1] / sizes.sum()
    by_byte = logits[np.searchsorted(ends, np.arange(places[-1]) + 0.5).clip(max=len(logits) - 1)]
    of_pieces = [by_byte[places[start] : places[end]] for start, end in pieces]
    return np.array([[each[0], each.min(), each.mean()] for each in of_pieces])


def _sizes(tokens: Sequence[str], in_all: int) -> Numbers:
    """Return how many bytes other than spaces each token stands for.

    Some tokenizers write each byte as a character, and others write the text itself. The reading
    that comes nearer to the output's own size is taken.
    """
    texts = [_NO_TEXT.sub("", _ONE_BYTE.sub("?", token)) for token in tokens]
    readings = [len(text) for text in texts], [len(text.encode()) for text in texts]
    return np.array(min(readings, key=lambda sizes: abs(sum(sizes) - in_all)), dtype=float)
