"""A datapoint, whatever its kind."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Fields = dict[str, Any]

_MOST_REMEMBERED = 2_000

canonical_json = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), check_circular=False
).encode


@dataclass(frozen=True, slots=True)
class Datapoint:
    key: str
    """The id, or else a digest of the texts. It stays the same across versions."""
    inputs: Fields
    """The id, if there is one, and those of the kind's input fields that the file had."""
    gold: Fields | None = None
    extra: Fields | None = None
    """Fields that the kind doesn't know. They are kept, and shown to no participant."""


def remembering(encode: Callable[[Any], str]) -> Callable[[Fields | None], str]:
    """Return `encode` with a memory, so that gold which datapoints share is encoded only once."""
    known: dict[int, tuple[object, str]] = {}  # keeping the gold keeps its id from being reused

    def encode_once(gold: Fields | None) -> str:
        if id(gold) not in known:
            if len(known) == _MOST_REMEMBERED:
                known.clear()
            known[id(gold)] = gold, encode(gold)
        return known[id(gold)][1]

    return encode_once


def text_digest(texts: list[Any]) -> str:
    return hashlib.sha256(canonical_json(texts).encode()).hexdigest()[:16]
