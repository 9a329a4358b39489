"""What one forward pass leaves behind, as plain arrays that need no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.baselines import Span

Floats = NDArray[np.floating[Any]]

LOG_PROBS = "log-probs"
"""The log-probability of the output's token at each step."""
ENTROPY = "entropy"
"""The entropy at each step, in nats, after the checkpoint's generation rules."""
LAST_ATTENTION = "last-attention"
"""The last decoder layer's cross-attention, averaged over heads: steps by source tokens."""
ALIGNING_ATTENTION = "aligning-attention"
"""The mean cross-attention of the layers that align best: steps by source tokens."""
SOURCE_ATTENTION = "source-attention"
"""The encoder's mean self-attention in the aligning layers: source by source tokens."""


@dataclass(frozen=True)
class Tokens:
    """A tokenized text, with its special tokens."""

    ids: list[int]
    pieces: list[str]
    spans: list[Span]
    """Each token's offsets in the text. A special token's span is empty."""
    first: int
    """The index of the text's first own token, after any leading special tokens."""
    end: int
    """The index of the end token, which follows the text's own tokens."""


@dataclass(frozen=True)
class Trace:
    """What was kept of the forward pass over one source and output."""

    source: Tokens
    output: Tokens
    arrays: Mapping[str, Floats]
    """The arrays that were asked for, by the names above.

    There is one step for each output token, except for the leading special ones, which are forced.
    """
    fallbacks: Sequence[str]
