"""The kinds of task. A new kind is one module here, and one entry below."""

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.binary import Binary
from shroom_scoring.kinds.spans import Spans
from shroom_scoring.kinds.words import Words

KINDS: dict[str, Kind] = {kind.name: kind for kind in (Words(), Spans(), Binary())}
"""The kinds by name, in the order in which they are tried on a dataset file."""
