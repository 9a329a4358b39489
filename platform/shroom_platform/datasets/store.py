"""Writing split versions to the database, and reading them back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import Max, Model

from shroom_platform.accounts.models import User
from shroom_platform.datasets.models import Gold, Item, Split, SplitVersion
from shroom_scoring.datasets.loading import Tracker
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Dataset, Fields

BATCH = 2_000
CACHED_VERSIONS = 64


def add_version(
    split: Split, dataset: Dataset, source: str, user: User | None, tracker: Tracker
) -> None:
    """Store a dataset as the split's current version. Call it inside a transaction."""
    version = split.versions.create(
        number=(split.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        content_hash=dataset.content_hash,
        item_count=len(dataset.items),
        has_gold=dataset.has_gold,
        facet_counts=dataset.kind.count_facets(dataset),
        source=source,
        created_by=user,
    )
    starts = range(0, len(dataset.items), BATCH)
    for start in tracker(starts, len(starts), f"Saving {split}"):
        _store_batch(version, dataset, start)
    split.current = version
    split.save(update_fields=["current"])


def _store_batch(version: SplitVersion, dataset: Dataset, start: int) -> None:
    batch = dataset.items[start : start + BATCH]
    columns = ["version_id", "position", "key", "inputs", "extra", "search_text"]
    rows = [
        (
            version.pk,
            position,
            item.key,
            _json(item.inputs),
            _json(item.extra),
            _search_text(dataset.kind, item),
        )
        for position, item in enumerate(batch, start)
    ]
    _insert(Item, columns, rows)
    if dataset.has_gold:
        ids = version.items.filter(position__gte=start).values_list("pk", flat=True)
        gold = [(pk, _json(item.gold)) for pk, item in zip(ids, batch, strict=True)]
        _insert(Gold, ["item_id", "data"], gold)


def _insert(model: type[Model], columns: list[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows with plain SQL.

    This is several times as fast as `bulk_create`, which matters because uploads wait meanwhile.
    """
    table = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            placeholders = ", ".join("%s" for _ in columns)
            cursor.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)


def _json(value: Fields | None) -> str | None:
    return None if value is None else json.dumps(value)


def _search_text(kind: Kind, item: Datapoint) -> str:
    return "\n".join(item.inputs.get(name, "") for name in kind.text_fields).casefold()


def dataset_with_gold(split: Split) -> Dataset:
    """Return the split's current version, with its gold and extra fields."""
    return version_with_gold(split.version, split.kind)


def version_with_gold(version: SplitVersion, kind: Kind) -> Dataset:
    """Return a version's datapoints, with their gold and extra fields."""
    rows = version.items.values_list("key", "inputs", "gold__data", "extra")
    return Dataset(kind, [Datapoint(*row) for row in rows.iterator(BATCH)])


@dataclass(frozen=True)
class _CacheKey:
    """Identifies a version by its hash, since versions with one hash hold the same datapoints."""

    content_hash: str
    version_id: int = field(compare=False)


def inputs_of(split: Split) -> Dataset:
    """Return the split's current version without its gold, to check uploads against."""
    return inputs_of_version(split.version, split.kind)


def inputs_of_version(version: SplitVersion, kind: Kind) -> Dataset:
    """Return a version's datapoints without their gold. The result is cached."""
    return _inputs(_CacheKey(version.content_hash, version.pk), kind)


@lru_cache(CACHED_VERSIONS)
def _inputs(key: _CacheKey, kind: Kind) -> Dataset:
    rows = Item.objects.filter(version_id=key.version_id).values_list("key", "inputs")
    return Dataset(kind, [Datapoint(*row) for row in rows.iterator(BATCH)])


def gold_of(version: SplitVersion) -> dict[str, Fields]:
    """Return a version's gold by item key, in the split's order. The result is cached."""
    return _gold(_CacheKey(version.content_hash, version.pk))


@lru_cache(CACHED_VERSIONS)
def _gold(key: _CacheKey) -> dict[str, Fields]:
    items = Item.objects.filter(version_id=key.version_id)
    return dict(items.values_list("key", "gold__data").iterator(BATCH))
