"""Reading split versions from the database."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from django.db.models import Sum, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Length

from shroom_platform.common.stored_json import from_json
from shroom_platform.datasets.models import Item, Split, SplitVersion
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Fields

BATCH, FEW = 2_000, 200
CACHED_VERSIONS = 64
_GOLD_AS_TEXT = Cast("gold__data", TextField())


def version_with_gold(version: SplitVersion, kind: Kind) -> Dataset:
    """Return a version's datapoints, with their gold and extra fields."""
    return Dataset(kind, list(datapoints_of(version)), tuple(version.skipped))


def datapoints_of(version: SplitVersion) -> Iterator[Datapoint]:
    """Yield a version's datapoints with their gold, and hold only a few at a time."""
    rows = version.items.values_list("key", "inputs", _GOLD_AS_TEXT, "extra").iterator(FEW)
    parse = _gold_parser()
    return (Datapoint(key, inputs, parse(gold), extra) for key, inputs, gold, extra in rows)


@dataclass(frozen=True)
class _CacheKey:
    """Identifies a version by its hash, since versions with one hash hold the same datapoints."""

    content_hash: str
    version_id: int = field(compare=False)


def inputs_of(split: Split) -> Dataset:
    """Return the split's current version without its gold, to check uploads against."""
    return inputs_of_version(split.version, split.kind)


def inputs_of_version(version: SplitVersion, kind: Kind) -> Dataset:
    """Return a version's datapoints without their gold and private columns. It is cached."""
    return _inputs(_CacheKey(version.content_hash, version.pk), kind, tuple(version.skipped))


@lru_cache(CACHED_VERSIONS)
def _inputs(key: _CacheKey, kind: Kind, skipped: tuple[str, ...]) -> Dataset:
    extra = ["extra"] if kind.task.public else []
    rows = Item.objects.filter(version_id=key.version_id).values_list("key", "inputs", *extra)
    items = [
        Datapoint(name, inputs, extra=kind.schema.public_cells(*others) if others else None)
        for name, inputs, *others in rows.iterator(BATCH)
    ]
    return Dataset(kind, items, skipped)


def characters_in(version: SplitVersion) -> int:
    """Return the length of all a version's texts together. The result is cached."""
    return _characters(_CacheKey(version.content_hash, version.pk))


@lru_cache(CACHED_VERSIONS)
def _characters(key: _CacheKey) -> int:
    items = Item.objects.filter(version_id=key.version_id)
    return int(items.aggregate(total=Sum(Length("search_text"), default=0))["total"])


def outputs_of(version: SplitVersion, kind: Kind) -> list[tuple[str | None, str]]:
    """Return each datapoint's id, if it has one, and its output, without loading its sources."""
    return list(
        version.items.values_list(KT("inputs__id"), KT(f"inputs__{kind.schema.output_field}"))
    )


def extras_of(version: SplitVersion, keys: Sequence[str] | None = None) -> dict[str, Fields | None]:
    """Return the further columns, public or not, of a version's items or of those with `keys`."""
    items = Item.objects.filter(version=version)
    if keys is not None:
        items = items.filter(key__in=keys)
    return dict(items.values_list("key", "extra").iterator(BATCH))


def groups_of(version: SplitVersion, kind: Kind) -> dict[str, str | None] | None:
    """Return each item's group by its key, or None if they have none. The result is cached."""
    if not kind.schema.group_column:
        return None
    return _groups(_CacheKey(version.content_hash, version.pk), kind)


@lru_cache(CACHED_VERSIONS)
def _groups(key: _CacheKey, kind: Kind) -> dict[str, str | None] | None:
    rows = Item.objects.filter(version_id=key.version_id).values_list("key", "inputs", "extra")
    groups = {
        name: kind.schema.group_of(Datapoint(name, inputs, extra=extra))
        for name, inputs, extra in rows.iterator(BATCH)
    }
    return groups if any(groups.values()) else None


def tasks_in(version: SplitVersion) -> list[str]:
    """Return the tasks that a version's datapoints name, such as `MT`, without reading them."""
    return list(version.facet_counts.get("task", ()))


def gold_of(version: SplitVersion) -> dict[str, Fields]:
    """Return a version's gold by item key, in the split's order. The result is cached."""
    return _gold(_CacheKey(version.content_hash, version.pk))


@lru_cache(CACHED_VERSIONS)
def _gold(key: _CacheKey) -> dict[str, Fields]:
    items = Item.objects.filter(version_id=key.version_id)
    rows = items.values_list("key", _GOLD_AS_TEXT).iterator(BATCH)
    parse = _gold_parser()
    return {name: parse(gold) for name, gold in rows}


def _gold_parser() -> Callable[[str], Any]:
    """Return a function that parses gold. Equal labels share one object, which saves memory."""
    return lru_cache(BATCH)(lambda text: text and from_json(text))
