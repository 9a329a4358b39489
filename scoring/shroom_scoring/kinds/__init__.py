"""The kinds of task. A new kind is one module here, and one entry below."""

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.binary import Binary

KINDS: dict[str, Kind] = {kind.name: kind for kind in (Binary(),)}
