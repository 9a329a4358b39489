"""Reading binary predictions."""

from collections.abc import Callable
from typing import TypeVar

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.ids import locate
from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import FieldChoice
from shroom_scoring.kinds.binary.fields import pick_fields, warn_of_derived
from shroom_scoring.kinds.binary.schema import HALLUCINATION, NOT_HALLUCINATION, to_label
from shroom_scoring.kinds.probabilities import warn_if_out_of_range
from shroom_scoring.problems import Findings, quote

T = TypeVar("T")

Prediction = tuple[int, float]
"""1 for a hallucination or 0, and the probability of a hallucination."""


def read_predictions(
    table: Table, choice: FieldChoice, findings: Findings
) -> list[Prediction | None]:
    fields = pick_fields(table, choice, findings)
    if fields is None:
        return [None] * len(table.rows)
    wanted = f'"{HALLUCINATION}", "{NOT_HALLUCINATION}", 1, 0, true or false'
    labels = _read(table, fields.label, to_label, "bad-label", wanted, findings)
    numbers = _read(table, fields.probability, to_number, "bad-number", "a finite number", findings)
    warn_of_derived(table, fields, findings)
    if fields.label is None:
        labels = [None if number is None else number > 0.5 for number in numbers]
    if fields.probability is None:
        numbers = [None if label is None else float(label) for label in labels]
    rows = [
        None if label is None or number is None else (int(label), number)
        for label, number in zip(labels, numbers, strict=True)
    ]
    _warn_of_oddities(table, rows, findings)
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


def _warn_of_oddities(table: Table, rows: list[Prediction | None], findings: Findings) -> None:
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
            f"labels. They should be high for {HALLUCINATION}, and were scored as they are."
        )
        findings.warn("inverted", text)
