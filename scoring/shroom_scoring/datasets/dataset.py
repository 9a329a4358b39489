"""A split's datapoints, with the kind that read them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Fields, canonical_json, remembering


@dataclass(frozen=True)
class Dataset:
    kind: Kind
    items: list[Datapoint]
    """At least one datapoint. Either all have ids or none does, and the same goes for gold."""
    skipped: tuple[str, ...] = ()
    """The ids of its file's rows that the task skips, or their indices if the file has no ids."""

    @property
    def has_ids(self) -> bool:
        return "id" in self.items[0].inputs

    @property
    def has_gold(self) -> bool:
        return self.items[0].gold is not None

    @property
    def has_texts(self) -> bool:
        """Whether it has the outputs. A file of gold alone doesn't."""
        return self.kind.schema.output_field in self.items[0].inputs

    @cached_property
    def gold(self) -> dict[str, Fields]:
        """Each datapoint's gold by its key, in the split's order. It is empty if unlabelled."""
        return {item.key: item.gold for item in self.items if item.gold is not None}

    @cached_property
    def positions(self) -> dict[str, int]:
        return {item.key: position for position, item in enumerate(self.items)}

    @cached_property
    def groups(self) -> list[str | None] | None:
        """Each datapoint's group or None, or just None if no datapoint has a group.

        The group's column may be a private one, so the datapoints need their `extra`.
        """
        schema = self.kind.schema
        names = list(map(schema.group_of, self.items)) if schema.group_column else []
        return names if any(names) else None

    @cached_property
    def groups_by_key(self) -> dict[str, str | None] | None:
        return dict(zip(self.positions, self.groups, strict=True)) if self.groups else None

    @cached_property
    def portions(self) -> list[str | None] | None:
        """Each datapoint's portion, "public" or "private", or None if none has one. It is gold."""
        schema = self.kind.schema
        names = list(map(schema.portion_of, self.items)) if "portion" in schema.task.fields else []
        return names if any(names) else None

    @cached_property
    def bulk(self) -> int:
        """How many units its datapoints have, plus the entries of the lists among their inputs."""
        inputs = [item.inputs for item in self.items]
        units = sum(map(self.kind.size, inputs)) if self.has_texts else len(inputs)
        return units + sum(len(v) for each in inputs for v in each.values() if isinstance(v, list))

    @cached_property
    def content_hash(self) -> str:
        """A hash of the content, which is the same however the file and its labels are written."""
        digest = hashlib.sha256()
        for row in hashed_rows(self.kind, self.items):
            digest.update(row)
        return digest.hexdigest()


def hashed_rows(kind: Kind, items: Iterable[Datapoint]) -> Iterator[bytes]:
    """Yield what a `content_hash` takes in for each datapoint: [key, inputs, gold, extra] as JSON.

    It is put together from pieces, since gold often repeats and need not be encoded again.
    """
    encode_gold = remembering(lambda gold: canonical_json(gold and kind.canonical_gold(gold)))
    for item in items:
        start = canonical_json([item.key, item.inputs]).removesuffix("]")
        extra = "null" if item.extra is None else canonical_json(item.extra)
        yield f"{start},{encode_gold(item.gold)},{extra}]".encode()
