"""Leaving out the rows of a dataset that can't be read, or that lack a label or an id."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from shroom_scoring.datasets.files import is_shared, recognized
from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.ids import Id, as_typed
from shroom_scoring.files.nesting import with_nested
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.kinds.task import Task
from shroom_scoring.problems import Findings, Problem, quote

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
        if fault.code in ("repeated-id", "bad-id")
        or (fault.code == "no-gold" and fault.examples)
        or _is_of_rows(fault, tables)
        else fault
        for fault in faults
    ]


def without_broken_rows(
    tables: Sequence[Table], task: Task | None, findings: Findings
) -> tuple[list[Table], Findings]:
    """Return the tables without their broken rows, and findings in which those are only warnings.

    Every row with a repeated id goes, as nothing tells which of them another file's row means.
    A row without its label goes from a file of inputs with the same ids too.
    """
    lenient = Findings(warn=findings.warn)
    for fault in findings.fault.gathered():
        if _is_of_rows(fault, tables):
            lenient.warn.extend([replace(fault, code="left-out", text=f"Left out. {fault.text}")])
        else:
            lenient.fault.extend([fault])
    kinds = [kind_of(task) if task else recognized(table) for table in tables]
    ids = [_ids_in(table, kind) for table, kind in zip(tables, kinds, strict=True)]
    unlabelled = [
        _without_label(table, kind, lenient.about(table.name)) if kind else set()
        for table, kind in zip(tables, kinds, strict=True)
    ]
    kept = []
    for table, kind, own_ids, blank in zip(tables, kinds, ids, unlabelled, strict=True):
        about = lenient.about(table.name)
        broken = table.broken_rows | _without_own_id(table, own_ids, about) | blank
        is_inputs = kind and own_ids and not table.find(*kind.schema.gold_columns)
        for other_ids, others in zip(ids, unlabelled, strict=True):
            if is_inputs and others and set(own_ids) == set(other_ids):
                gone = {other_ids[index] for index in others}
                broken |= {index for index, each in enumerate(own_ids) if each in gone}
        if indices := [index for index in range(len(table.rows)) if index not in broken]:
            kept.append(table.part(indices) if broken else table)
        else:
            about.fault("empty", "No row is left without the broken ones.")
    return kept, lenient


def _ids_in(table: Table, kind: Kind | None) -> list[Id | None]:
    """Return each row's id, or nothing if the table's rows aren't datapoints with ids."""
    if kind is None or kind.schema.ignores_ids or kind.task.rows or kind.task.span_rows:
        return []
    if is_shared(table, kind):
        return []
    ids = as_typed(kind.schema.with_ids(with_nested(table, kind.schema.id_columns)).column("id"))
    return [] if all(each is None for each in ids) else list(ids)


def _without_own_id(table: Table, ids: Sequence[Id | None], findings: Findings) -> set[int]:
    """Return the indices of the rows whose id is missing or repeated."""
    counts = Counter(ids)
    faulty = [index for index, each in enumerate(ids) if each is None or counts[each] > 1]
    for index in faulty:
        example = f"{table.place(index)} ({quote(ids[index] if ids[index] is not None else '')})"
        findings.warn("left-out", "Left out. Rows whose id is missing or repeated", example)
    return set(faulty)


def _without_label(table: Table, kind: Kind, findings: Findings) -> set[int]:
    """Return the indices of the rows that leave a criterion blank, which other rows answer."""
    table, blank = with_nested(table, kind.schema.gold_columns), set[int]()
    for criterion in kind.task.criteria:
        filled = {
            column: {
                i
                for i, cell in enumerate(table.column(*names))
                if cell != [] and not is_blank(cell)
            }
            for column in criterion.gold_columns
            if table.find(*(names := kind.columns.spelled(column)))
        }
        # A criterion with several label columns needs all of them filled. A column of votes or of
        # shares is enough by itself.
        together = [filled.pop(column) for column in criterion.field if column in filled]
        answered = set[int]().union(*filled.values(), set.intersection(*together or [set()]))
        if answered:
            blank |= set(range(len(table.rows))) - answered
    for index in sorted(blank):
        findings.warn("left-out", "Left out. Rows without a label", table.place(index))
    return blank
