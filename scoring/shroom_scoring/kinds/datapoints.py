"""A split's datapoints, whatever their kind."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shroom_scoring.kinds.base import Kind

Fields = dict[str, Any]

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Datapoint:
    key: str
    """The id, or else a digest of the texts. It stays the same across versions."""
    inputs: Fields
    """The id, if there is one, and those of the kind's input fields that the file had."""
    gold: Fields | None = None
    extra: Fields | None = None
    """Fields that the kind doesn't know. They are kept, and shown to no participant."""


@dataclass(frozen=True)
class Dataset:
    kind: "Kind"
    items: list[Datapoint]
    """At least one datapoint. Either all have ids or none does, and the same goes for gold."""

    @property
    def has_ids(self) -> bool:
        return "id" in self.items[0].inputs

    @property
    def has_gold(self) -> bool:
        return self.items[0].gold is not None

    @property
    def has_texts(self) -> bool:
        """Whether it has the outputs. A file of gold alone doesn't."""
        return self.kind.output_field in self.items[0].inputs

    @cached_property
    def gold(self) -> dict[str, Fields]:
        """Each datapoint's gold by its key, in the split's order. It is empty if unlabelled."""
        return {item.key: item.gold for item in self.items if item.gold is not None}

    @cached_property
    def positions(self) -> dict[str, int]:
        return {item.key: position for position, item in enumerate(self.items)}

    @cached_property
    def bulk(self) -> int:
        """How many units its datapoints have, plus the entries of the lists among their inputs."""
        inputs = [item.inputs for item in self.items]
        units = sum(map(self.kind.size, inputs)) if self.has_texts else len(inputs)
        return units + sum(len(v) for each in inputs for v in each.values() if isinstance(v, list))

    @cached_property
    def content_hash(self) -> str:
        """A hash of the content, which doesn't depend on the format of the file."""
        digest = hashlib.sha256()
        for item in self.items:
            digest.update(_canonical([item.key, item.inputs, item.gold, item.extra]).encode())
        return digest.hexdigest()


def text_digest(texts: list[Any]) -> str:
    return hashlib.sha256(_canonical(texts).encode()).hexdigest()[:16]
