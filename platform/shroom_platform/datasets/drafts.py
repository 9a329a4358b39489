"""Writing a new version of a split without holding up uploads.

A version is first a draft, which belongs to no split and which nothing reads. Its datapoints are
written in short transactions, and one update under the competition's lock then puts it to use.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import chain, repeat
from typing import Any

from django.db import connection, transaction
from django.db.models import Max, Model, QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.common.forms import searchable
from shroom_platform.common.stored_json import to_json
from shroom_platform.datasets.models import Gold, Item, Split, SplitVersion
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.files import Tracker
from shroom_scoring.kinds.datapoints import Fields, remembering

BATCH = 2_000
ABANDONED_AFTER = timedelta(days=1)


def start_draft(dataset: Dataset, source: str, user: User | None) -> SplitVersion:
    """Create an empty draft for the dataset, and delete any that a killed import left."""
    discard_drafts(SplitVersion.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER))
    return SplitVersion.objects.create(
        number=0,
        content_hash=dataset.content_hash,
        item_count=len(dataset.items),
        has_gold=dataset.has_gold,
        facet_counts=dataset.kind.display.count_facets(dataset.items),
        skipped=list(dataset.skipped),
        source=source,
        created_by=user,
    )


def fill_draft(draft: SplitVersion, dataset: Dataset, name: str, tracker: Tracker) -> None:
    """Write the dataset's datapoints to its draft. `name` is the split's, for the tracker."""
    starts = range(0, len(dataset.items), BATCH)
    for start in tracker(starts, len(starts), f"Saving {name}"):
        _store_batch(draft, dataset, start)


def switch_to(split: Split, draft: SplitVersion) -> None:
    """Make a filled draft the split's current version. Call it under the competition's lock."""
    draft.split = split
    draft.number = (split.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    draft.save(update_fields=["split", "number"])
    split.current = draft
    split.save(update_fields=["current"])


def store_values(version: SplitVersion, gold: Mapping[str, Fields]) -> None:
    """Replace datapoints' gold, by key, with the same gold in a file's own values.

    This is the only change that a stored version takes, since it alters no hash and no score.
    """
    alike = defaultdict(list)
    for pk, key in version.items.values_list("pk", "key").iterator(BATCH):
        if key in gold:
            alike[json.dumps(gold[key])].append(pk)
    for data, pks in alike.items():
        for start in range(0, len(pks), BATCH):
            Gold.objects.filter(pk__in=pks[start : start + BATCH]).update(data=json.loads(data))


def discard_drafts(versions: QuerySet[SplitVersion]) -> None:
    """Delete those of the versions that are still drafts, a batch of datapoints at a time."""
    for draft in versions.filter(split__isnull=True):
        for start in range(0, draft.item_count, BATCH):
            draft.items.filter(position__lt=start + BATCH).only("pk").delete()
        draft.delete()


def _store_batch(version: SplitVersion, dataset: Dataset, start: int) -> None:
    # The rows are made before the transaction, which leaves other writers a gap to get the lock.
    batch = dataset.items[start : start + BATCH]
    columns = ["version_id", "position", "key", "inputs", "extra", "search_text"]
    texts, version_id = dataset.kind.schema.text_fields, version.pk
    rows = [
        (
            version_id,
            position,
            item.key,
            to_json(item.inputs).decode(),
            None if item.extra is None else json.dumps(item.extra),
            searchable("\n".join(map(item.inputs.get, texts, repeat("")))),
        )
        for position, item in enumerate(batch, start)
    ]
    gold = list(map(remembering(json.dumps), (item.gold for item in batch)))
    with transaction.atomic():
        _insert(Item, columns, rows)
        if dataset.has_gold:
            ids = version.items.filter(position__gte=start).values_list("pk", flat=True)
            _insert(Gold, ["item_id", "data"], list(zip(ids, gold, strict=True)))


def _insert(model: type[Model], columns: list[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows with plain SQL, which is several times as fast as `bulk_create`."""
    table = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            one_row = f"({', '.join('%s' for _ in columns)})"
            size = (connection.features.max_query_params or BATCH) // len(columns)
            for part in (rows[start : start + size] for start in range(0, len(rows), size)):
                values = ", ".join([one_row] * len(part))
                cursor.execute(f"INSERT INTO {table} VALUES {values}", list(chain(*part)))
