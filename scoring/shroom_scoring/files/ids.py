"""The id column of a dataset or of predictions."""

from shroom_scoring.files.cells import to_id
from shroom_scoring.files.table import Table
from shroom_scoring.problems import Findings, quote, shorten

LONGEST_ID = 200

Id = int | str


def read_ids(table: Table, findings: Findings) -> list[Id | None] | None:
    """Return each row's id, or None if no row has one. A faulty or repeated id becomes None."""
    values = table.column("id")
    ids = [to_id(value) for value in values]
    if all(identifier is None for identifier in ids):
        return None
    first: dict[Id, int] = {}
    for index, identifier in enumerate(ids):
        if identifier is None or len(str(identifier)) > LONGEST_ID:
            example = f"{table.place(index)} ({quote(values[index])})"
            findings.fault("bad-id", "Rows without a usable id", example)
            ids[index] = None
        elif first.setdefault(identifier, index) != index:
            places = f"{table.place(first[identifier])} and {table.place(index)}"
            findings.fault("repeated-id", "Repeated ids", f"{shorten(str(identifier))} ({places})")
            ids[index] = None
    return ids


def locate(table: Table, index: int, *details: str) -> str:
    """Name a row for a message: `row 3 (id 7, "maybe")`."""
    field = table.find("id")
    identifier = to_id(table.rows[index].get(field)) if field else None
    notes = details if identifier is None else (f"id {shorten(str(identifier))}", *details)
    return f"{table.place(index)} ({', '.join(notes)})" if notes else table.place(index)
