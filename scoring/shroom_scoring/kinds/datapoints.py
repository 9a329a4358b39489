"""A datapoint, whatever its kind."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Fields = dict[str, Any]

_MOST_REMEMBERED = 10_000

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


def encoded_gold(
    items: Sequence[Datapoint], encode: Callable[[Fields], str]
) -> Iterator[str | None]:
    """Yield each datapoint's gold as text. Gold that several share is encoded only once."""
    known: dict[int, str] = {}
    for item in items:
        if item.gold is not None and id(item.gold) not in known:
            if len(known) == _MOST_REMEMBERED:
                known.clear()
            known[id(item.gold)] = encode(item.gold)
        yield known.get(id(item.gold))


def text_digest(texts: list[Any]) -> str:
    return hashlib.sha256(canonical_json(texts).encode()).hexdigest()[:16]
