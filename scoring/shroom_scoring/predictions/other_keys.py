"""Columns other than `id` that tell rows apart, and may show another order than the split's."""

import re

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.cells import to_id
from shroom_scoring.files.table import INDEX, Table
from shroom_scoring.problems import Findings, quote

_KEY_NAME = re.compile(
    r"index|idx|level_0|row|unnamed: \d+|key|u?uid|.*[_ -](id|idx|index|key)", re.IGNORECASE
)
_DIGITS = re.compile(r"\d+")


def order_by_key(table: Table, dataset: Dataset, findings: Findings) -> list[int] | None:
    """Return each datapoint's row by a column that the split has too, with the same unique values.

    The column may also hold the split's ids under another name.
    """
    for name in table.fields:
        if name == INDEX or not (wanted := _keys_in_split(name, table, dataset)):
            continue
        rows = {key: row for row, key in enumerate(_keys(table.column(name)))}
        if len(rows) == len(wanted) and rows.keys() == set(wanted):
            order = [rows[key] for key in wanted]
            if order != sorted(order):
                text = f"The rows are not in the split's order, and were matched by {quote(name)}."
                findings.warn("by-column", text)
            return order
    return None


def _keys_in_split(name: str, table: Table, dataset: Dataset) -> list[str]:
    """Return what a column would hold in the split's order, or [] if that isn't known."""
    if name in (dataset.items[0].extra or ()):
        return _keys([(item.extra or {}).get(name) for item in dataset.items])
    if dataset.has_ids and _KEY_NAME.fullmatch(name):
        # A column that only counts the file's own rows may equal shuffled ids by chance.
        counts = [list(map(str, range(start, start + len(table.rows)))) for start in (0, 1)]
        if _keys(table.column(name)) not in counts:
            return list(dataset.positions)
    return []


def _keys(values: list[object]) -> list[str]:
    return [str(to_id(value)) for value in values]


def warn_if_reordered(table: Table, findings: Findings) -> None:
    """Warn of a column that is named like an index and is out of order.

    The official scorer ignores such a column, so the rows stay as they are.
    """
    for name in filter(_KEY_NAME.fullmatch, table.fields):
        keys = [_DIGITS.sub(lambda n: n[0].zfill(20), key) for key in _keys(table.column(name))]
        if len(set(keys)) == len(keys) and keys != sorted(keys):
            text = f"{quote(name)} suggests that the rows were reordered. Sort by it if so"
            findings.warn("maybe-reordered", f"{text}: they were matched by position.")
