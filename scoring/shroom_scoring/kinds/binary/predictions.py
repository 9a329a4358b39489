"""Reading binary predictions."""

from collections.abc import Callable
from typing import TypeVar

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.ids import locate
from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import FieldChoice, Kind
from shroom_scoring.kinds.binary.fields import FieldPicker
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.probabilities import warn_if_out_of_range
from shroom_scoring.problems import Findings, listing, quote

T = TypeVar("T")

Answer = tuple[int, float]
"""1 for yes or 0 for no, and the probability of yes."""


def read_predictions(
    table: Table, kind: Kind, choice: FieldChoice, findings: Findings
) -> list[tuple[float, ...] | None]:
    """Read each row's answers, one criterion after the other. A faulty row gives None."""
    criteria = kind.task.criteria
    if len(criteria) > 1 and (choice.label or choice.probability):
        columns = listing(criterion.column for criterion in criteria)
        text = f"With several criteria, fields can't be picked. Name them {columns}."
        findings.fault("which-fields", text)
        return [None] * len(table.rows)
    by_criterion = [_read_answers(table, kind, each, choice, findings) for each in criteria]
    return [
        None if None in answers else sum(answers, ()) for answers in zip(*by_criterion, strict=True)
    ]


def _read_answers(
    table: Table, kind: Kind, criterion: Criterion, choice: FieldChoice, findings: Findings
) -> list[Answer | None]:
    picker = FieldPicker(table, kind, criterion, findings)
    picked = picker.pick(choice)
    if picked is None:
        return [None] * len(table.rows)
    wanted = f"one of {criterion.values}"
    columns = [
        _read(table, field, criterion.prediction_reader(field), "bad-label", wanted, findings)
        for field in picked.labels
    ]
    labels = [None if None in each else any(each) for each in zip(*columns, strict=True)]
    numbers = _read(table, picked.probability, to_number, "bad-number", "a finite number", findings)
    picker.warn_of_derived(picked)
    if not picked.labels:
        labels = [None if number is None else number > 0.5 for number in numbers]
    if picked.probability is None:
        numbers = [None if label is None else float(label) for label in labels]
    rows = [
        None if label is None or number is None else (int(label), number)
        for label, number in zip(labels, numbers, strict=True)
    ]
    _warn_of_oddities(table, criterion, rows, findings)
    return rows


def _read(
    table: Table,
    field: str | None,
    convert: Callable[[object], T | None],
    code: str,
    wanted: str,
    findings: Findings,
) -> list[T | None]:
    cells = [] if field is None else table.column(field)
    values = [convert(cell) for cell in cells]
    for index, value in enumerate(values):
        if value is None:
            text = f"Rows whose {quote(field)} is not {wanted}"
            findings.fault(code, text, locate(table, index, quote(cells[index])))
    return values


def _warn_of_oddities(
    table: Table, criterion: Criterion, rows: list[Answer | None], findings: Findings
) -> None:
    by_label: tuple[list[float], list[float]] = ([], [])
    for index, row in enumerate(rows):
        if row is None:
            continue
        label, number = row
        by_label[label].append(number)
        warn_if_out_of_range(RowReader(table, index, findings), [number])
    clean, flagged = by_label
    opposed = sum(number > 0.5 for number in clean) + sum(number < 0.5 for number in flagged)
    # A threshold far from 0.5 also gives many opposed rows, but leaves the order right.
    in_order = bool(clean and flagged) and sum(flagged) / len(flagged) > sum(clean) / len(clean)
    if 2 * opposed > len(clean) + len(flagged) and not in_order:
        text = (
            f"The probabilities look inverted: {opposed:,} of {len(rows):,} oppose the file's own "
            f"labels. They should be high for {criterion.verdict(True)}, and were scored as "
            "they are."
        )
        findings.warn("inverted", text)
