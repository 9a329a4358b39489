"""Adding a table of shared sources to the rows that refer to it, as RAGTruth's files need."""

from collections.abc import Sequence
from dataclasses import replace

from shroom_scoring.files.cells import to_id
from shroom_scoring.files.table import Row, Table
from shroom_scoring.kinds.base import Kind
from shroom_scoring.problems import Findings, quote


def is_shared(table: Table, kind: Kind) -> bool:
    """Whether a table holds what several datapoints share, and no datapoints itself."""
    key = kind.task.join_on
    has_datapoints = kind.schema.has_outputs(table) or table.find(*kind.schema.gold_columns)
    return bool(key and table.find(key) and not has_datapoints)


def joined(table: Table, shared: Sequence[Table], kind: Kind, findings: Findings) -> Table:
    """Return the table with the shared columns in each row. A row's own value wins."""
    key = kind.task.join_on
    if not shared or not table.find(key):
        return table
    by_key: dict[object, Row] = {}
    for each in shared:
        for index, (row, value) in enumerate(zip(each.rows, each.column(key), strict=True)):
            if by_key.setdefault(to_id(value), row) != row:
                example = f"{quote(value)} ({each.place(index)})"
                findings.about(each.name).fault("repeated-id", f"Repeated {quote(key)}", example)
    rows = []
    for index, (row, value) in enumerate(zip(table.rows, table.column(key), strict=True)):
        if to_id(value) not in by_key:
            text = f"Rows whose {quote(key)} is not in {shared[0].name}"
            example = f"{table.place(index)} ({quote(value)})"
            findings.about(table.name).fault("unknown-source", text, example)
        rows.append(by_key.get(to_id(value), {}) | row)
    return replace(table, rows=rows)
