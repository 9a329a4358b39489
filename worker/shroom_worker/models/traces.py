"""What one forward pass leaves behind, as plain arrays, and the detectors that read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.examples import Span

Floats = NDArray[np.floating[Any]]

LOG_PROBS = "log-probs"
"""For each step, of the output's token."""
ENTROPY = "entropy"
"""For each step, in nats, after the checkpoint's generation rules."""
LAST_ATTENTION = "last-attention"
"""Steps by source tokens: the last decoder layer's cross-attention, averaged over heads."""
ALIGNING_ATTENTION = "aligning-attention"
"""The same for the layers that align best, averaged."""
SOURCE_ATTENTION = "source-attention"
"""Source by source tokens: the encoder's self-attention in the same layers."""


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    pieces: list[str]
    spans: list[Span]
    """In the text. Those of the special tokens are empty."""
    first: int
    """The text's own tokens are `first` to `end`. The end token follows them."""
    end: int


@dataclass(frozen=True)
class Trace:
    source: Tokens
    output: Tokens
    arrays: Mapping[str, Floats]
    """A step predicts each output token. Leading special tokens, which are forced, have none."""
    fallbacks: Sequence[str]
