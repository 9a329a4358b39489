"""A datapoint, whatever its kind."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

Fields = dict[str, Any]

canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Datapoint:
    key: str
    """The id, or else a digest of the texts. It stays the same across versions."""
    inputs: Fields
    """The id, if there is one, and those of the kind's input fields that the file had."""
    gold: Fields | None = None
    extra: Fields | None = None
    """Fields that the kind doesn't know. They are kept, and shown to no participant."""


def text_digest(texts: list[Any]) -> str:
    return hashlib.sha256(canonical_json(texts).encode()).hexdigest()[:16]
