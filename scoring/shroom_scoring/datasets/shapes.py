"""Bringing a table into the shape that kinds read: flat, and with a row for each datapoint."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from shroom_scoring.files.cells import storable, to_id, to_records, to_structure
from shroom_scoring.files.nesting import ABSENT, value_at, with_nested
from shroom_scoring.files.table import INDEX, Row, Table, plain_name
from shroom_scoring.kinds.criteria import value_key
from shroom_scoring.kinds.datapoints import text_digest
from shroom_scoring.kinds.schema import PARENT, TaskSchema
from shroom_scoring.problems import Findings, quote


def flattened(table: Table, schema: TaskSchema, answers: Sequence[str] = ()) -> Table:
    """Return a table with a row for each entry of `rows`, and a column for each nested one.

    `answers` are the columns that predictions may be in. An entry may have them under those names.
    """
    if schema.task.rows:
        table = _unrolled(table, schema, answers)
    table = with_nested(table, (*schema.dataset_fields, schema.task.join_on, *answers))
    for role in ("source", "target"):
        if column := schema.columns.find(table, schema.roles.get(role, "")):
            table = _with_texts(table, column)
    return table


def _unrolled(table: Table, schema: TaskSchema, answers: Sequence[str]) -> Table:
    """Give each entry a row. A row without a list, as in a download, is a datapoint already."""
    column, wanted = schema.task.rows, set(map(plain_name, answers))
    has_ids = schema.position_column and table.find(*schema.columns.spelled(*schema.id_columns))
    dropped = {INDEX, *table.spellings(column)}
    places: list[int] = []
    rows: list[Row] = []
    for index, row in enumerate(table.rows):
        cell = to_structure(value_at(row, column))
        entries = to_records(cell, *(cell if isinstance(cell, dict) else ()))
        if entries is None:
            rows.append(row)
        else:
            shared = {k: v for k, v in row.items() if k not in dropped} | _parent(row, schema)
            for position, entry in enumerate(entries):
                own = entry if isinstance(entry, dict) else {}
                rows.append(shared | {k: v for k, v in own.items() if plain_name(k) in wanted})
                rows[-1][column] = entry
                if has_ids:
                    rows[-1][schema.position_column] = position
        places += [index] * (len(rows) - len(places))
        table.limits.check_rows(len(rows))
    return replace(table.part(places), rows=rows, faults=table.faults)


def _parent(row: Row, schema: TaskSchema) -> Row:
    """Name a parent by its id or else its texts. A number would give away the file's order."""
    for columns in (schema.id_columns, schema.columns.names(*schema.text_fields)):
        values = [value_at(row, column, ABSENT) for column in columns]
        if found := [str(value) for value in values if value is not ABSENT]:
            return {schema.columns[PARENT]: text_digest(found)}
    return {}


def numbered(table: Table, schema: TaskSchema, findings: Findings) -> Table:
    """Number the entries of a flat table that has only their parents' ids, in its own order."""
    *parents, position = schema.id_columns
    if not schema.position_column or table.find(position) or not all(map(table.find, parents)):
        return table
    text = f"It has no {quote(position)}, so rows with the same id were taken in their order."
    findings.warn("by-position", text)
    seen: Counter[tuple[object, ...]] = Counter()
    rows = []
    ids = zip(*(map(to_id, table.column(column)) for column in parents), strict=True)
    for row, parent in zip(table.rows, ids, strict=True):
        rows.append(row | {position: seen[parent]})
        seen[parent] += 1
    return replace(table, rows=rows)


def _with_texts(table: Table, column: str) -> Table:
    """Write a list of texts one to a line, and other structured data as JSON."""

    def as_text(cell: object) -> str:
        if isinstance(cell, list) and all(isinstance(each, str) for each in cell):
            return "\n".join(cell)
        return json.dumps(storable(cell), ensure_ascii=False)

    if {list, dict}.isdisjoint(map(type, table.column(column))):
        return table
    rows = [
        row | {column: as_text(row[column])} if isinstance(row.get(column), list | dict) else row
        for row in table.rows
    ]
    return replace(table, rows=rows)


def rows_to_skip(table: Table, schema: TaskSchema, findings: Findings) -> set[int]:
    """Return the indices of the rows that the task leaves out, and count them in a warning."""
    skipped: set[int] = set()
    table = with_nested(table, schema.task.skip)
    for column, values in schema.task.skip.items():
        keys = set(map(value_key, values))
        for index, cell in enumerate(table.column(column) if table.find(column) else ()):
            if (
                index not in skipped
                and not isinstance(cell, list | dict)
                and value_key(cell) in keys
            ):
                skipped.add(index)
                text = f"Rows that the task skips for their {quote(column)}"
                findings.warn("skipped", text, f"{table.place(index)} ({quote(cell)})")
    return skipped
