"""Find the rows in a JSON document, in the shapes that programs usually write."""

from collections.abc import Collection
from typing import Any

from shroom_scoring.files.budget import Budget
from shroom_scoring.files.table import INDEX, VALUE, Row, plain_name
from shroom_scoring.problems import quote, refusal


def records_in(document: Any, expected: Collection[str], budget: Budget) -> list[Any]:
    """Return the rows of a list, of an object around a list or by id, or of pandas' shapes."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    if not document:
        return []
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_split(document)
    if all(isinstance(value, dict) for value in values):
        return _from_nested(document, expected, budget)
    if _is_by_id(document, expected, budget):
        budget.check_rows(len(document))
        return [{INDEX: key, "id": key, VALUE: value} for key, value in document.items()]
    if "id" not in document or isinstance(document["id"], list):
        lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) == 1 and "id" not in document:
            return lists[0]
        if all(isinstance(value, list) for value in values):
            return _from_columns(document, budget)
    return [document]


def _is_by_id(document: dict[str, Any], expected: Collection[str], budget: Budget) -> bool:
    """Whether an object's keys are ids: none is a known field, and nearly all have a digit."""
    if len(document) > budget.limits.columns:
        return True
    numbered = sum(any(map(str.isdigit, key[-200:])) for key in document)
    return len(document) > 1 and numbered > 0.9 * len(document) and not _knows(document, expected)


def _knows(names: Collection[str], expected: Collection[str]) -> bool:
    return any(plain_name(name) in expected for name in names)


def _from_columns(columns: dict[str, list[Any]], budget: Budget) -> list[Row]:
    if len({len(values) for values in columns.values()}) > 1:
        sizes = ", ".join(f"{quote(k)} has {len(v):,}" for k, v in list(columns.items())[:10])
        raise refusal("shape", f"The columns differ in length: {sizes}.")
    budget.check_rows(len(next(iter(columns.values()))))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _from_split(document: dict[str, Any]) -> list[Row]:
    names, data = [str(name) for name in document["columns"]], document["data"]
    if not all(isinstance(row, list) and len(row) == len(names) for row in data):
        raise refusal("shape", 'Each row of "data" needs one value for each of "columns".')
    rows = [dict(zip(names, row, strict=True)) for row in data]
    index = document.get("index")
    if isinstance(index, list) and len(index) == len(rows):
        return [{INDEX: key, **row} for key, row in zip(index, rows, strict=True)]
    return rows


def _from_nested(
    document: dict[str, dict[str, Any]], expected: Collection[str], budget: Budget
) -> list[Row]:
    """Return the rows of an object of objects, which holds rows by index or columns by name."""
    inner = next(iter(document.values()))
    budget.check_rows(max(len(document), *map(len, document.values())))
    outer_is_index = (
        all(key.isdecimal() for key in document)
        or (len(document) > len(inner) and not all(key.isdecimal() for key in inner))
        or (not _knows(document, expected) and _knows(inner, expected))
    )
    if outer_is_index:
        return [{INDEX: key, **row} for key, row in document.items()]
    rows: dict[str, Row] = {}
    for field, column in document.items():
        for key, value in column.items():
            rows.setdefault(key, {INDEX: key})[field] = value
        budget.check_rows(len(rows))
    return list(rows.values())
