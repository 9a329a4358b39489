"""Leaving out the rows of a dataset that can't be read or told apart, if its owner asks to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from shroom_scoring.datasets.recognizing import recognized
from shroom_scoring.files.cells import to_id
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.problems import Findings, Problem, quote
from shroom_scoring.tasks import Task

OPTION = "skip_broken_rows"


def _is_of_rows(fault: Problem, tables: Sequence[Table]) -> bool:
    """Whether a fault is only about single lines of one of the tables."""
    return any(
        table.name == fault.file and own.text == fault.text
        for table in tables
        for own in table.faults
    )


def with_advice(faults: Sequence[Problem], tables: Sequence[Table]) -> list[Problem]:
    """Return the faults, with `OPTION` as the advice for those that it would solve."""
    return [
        replace(fault, options=(*fault.options, OPTION))
        if fault.code in ("repeated-id", "bad-id") or _is_of_rows(fault, tables)
        else fault
        for fault in faults
    ]


def without_broken_rows(
    tables: Sequence[Table], task: Task | None, findings: Findings
) -> tuple[list[Table], Findings]:
    """Return the tables without their broken rows, and findings in which those are only warnings.

    Every row with a repeated id goes, as nothing tells which of them another file's row means.
    """
    lenient = Findings(warn=findings.warn)
    for fault in findings.fault.gathered():
        if _is_of_rows(fault, tables):
            lenient.warn.extend([replace(fault, code="left-out", text=f"Left out. {fault.text}")])
        else:
            lenient.fault.extend([fault])
    kept = []
    for table in tables:
        about = lenient.about(table.name)
        broken = table.broken_rows | _without_own_id(table, task, about)
        if indices := [index for index in range(len(table.rows)) if index not in broken]:
            kept.append(table.part(indices) if broken else table)
        else:
            about.fault("empty", "No row is left without the broken ones.")
    return kept, lenient


def _without_own_id(table: Table, task: Task | None, findings: Findings) -> set[int]:
    """Return the indices of the rows whose id is missing or repeated, if the table has ids."""
    kind = kind_of(task) if task else recognized(table)
    if kind is None or kind.schema.ignores_ids:
        return set()
    cells = table.column(kind.schema.id_column)
    ids = [to_id(cell) for cell in cells]
    counts = Counter(ids)
    if counts[None] == len(ids):
        return set()
    faulty = [index for index, each in enumerate(ids) if each is None or counts[each] > 1]
    for index in faulty:
        example = f"{table.place(index)} ({quote(cells[index])})"
        findings.warn("left-out", "Left out. Rows whose id is missing or repeated", example)
    return set(faulty)
