"""Reading a predictions file within limits that suit its split, and checking it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.shapes import flattened, numbered
from shroom_scoring.files import read_tables
from shroom_scoring.files.names import official_name
from shroom_scoring.files.rows import RowReader, warn_if_text_differs
from shroom_scoring.files.table import VALUE, Table, plain_name
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.limits import MEGABYTE, Limits
from shroom_scoring.predictions.rows import Order, match_rows, without_skipped
from shroom_scoring.problems import Findings, listing, shorten

Predictions = dict[str, Any]
"""Each datapoint's prediction by its key, as JSON in the shape that its kind gives it."""


def prediction_tables(
    data: bytes, name: str, kind: Kind, choice: FieldChoice, limits: Limits, findings: Findings
) -> list[Table]:
    """Read an upload's tables, leaving out small ones that hold no predictions."""
    limits.check_upload(len(data), name)
    schema = kind.schema
    answers = [*schema.prediction_fields, *filter(None, (choice.label, choice.probability))]
    names = ["id", *schema.id_columns, *answers]
    expected = {plain_name(part) for each in names for part in (each, each.partition(".")[0])}
    tables = []
    for table in read_tables(data, name, expected, limits, findings):
        about = findings.about(table.name)
        flat = numbered(flattened(_with_values_named(table, kind), schema, answers), schema, about)
        _check_id_columns(flat, kind, about)
        tables.append(schema.with_ids(schema.gathered(flat, about)))

    def is_meant(table: Table) -> bool:
        return any(official_name(table.name)) or bool(table.find(*names) and len(table.rows) > 1)

    shortest = min((len(table.rows) for table in tables if is_meant(table)), default=0)
    kept = []
    for table in tables:
        if is_meant(table) or len(table.rows) >= shortest:
            kept.append(table)
        else:
            findings.about(table.name).warn("ignored", "Ignored: it holds no predictions.")
    return kept


def _check_id_columns(table: Table, kind: Kind, findings: Findings) -> None:
    """Refuse a file with only some of an id's columns, whose rows can't be told apart by them."""
    wanted = kind.task.id_columns
    absent = [column for column in wanted if not table.find(*kind.columns.spelled(column))]
    if absent and table.find(*wanted):
        text = f"It has no {listing(absent)}. A row is identified by {listing(wanted)} together."
        findings.fault("id-columns", text)


def _with_values_named(table: Table, kind: Kind) -> Table:
    """Give the values of an object by id, as in `{"7": 0.9}`, the field that they belong in."""
    if VALUE not in table.fields or not (
        field := kind.schema.field_for_values(table.column(VALUE))
    ):
        return table
    rows = [{field if k == VALUE else k: v for k, v in row.items()} for row in table.rows]
    return replace(table, rows=rows)


def read_predictions(
    table: Table, dataset: Dataset, choice: FieldChoice, findings: Findings
) -> Predictions:
    """Check a table against a dataset's inputs. The result is usable only if no fault was found."""
    dataset = _without_gold(dataset)
    findings = findings.about(table.name)
    kind = dataset.kind
    table = without_skipped(table, dataset, findings)
    rows = kind.read_predictions(table, choice, findings)
    order = match_rows(table, rows, dataset, findings)
    texts = {f: found for f in kind.schema.text_fields if (found := kind.columns.find(table, f))}
    if order and not (texts or kind.checks_predictions or None in order):
        return dict(zip(dataset.positions, map(rows.__getitem__, cast(Order, order)), strict=True))
    predictions = {}
    for item, row in zip(dataset.items, order or (), strict=False):
        if row is None and (omitted := kind.schema.omitted_labels):
            predictions[item.key] = omitted
        elif row is not None and rows[row] is not None:
            for field, column in texts.items():
                if field in item.inputs:
                    exactly = kind.schema.has_offsets and field == kind.schema.output_field
                    reader = RowReader(table, row, findings)
                    warn_if_text_differs(reader, column, item.inputs[field], exactly=exactly)
            name = f"id {shorten(item.key)}" if dataset.has_ids else table.place(row)
            predictions[item.key] = kind.checked_prediction(rows[row], item.inputs, name, findings)
    return predictions


def _without_gold(dataset: Dataset) -> Dataset:
    """Return the dataset without its gold, so that validation can't leak it."""
    if not dataset.has_gold:
        return dataset
    return replace(
        dataset, items=[Datapoint(i.key, i.inputs, None, i.extra) for i in dataset.items]
    )


ROWS_PER_DATAPOINT = 4
VALUES_PER_DATAPOINT = 50
VALUES_PER_UNIT = 6
"""Enough for a span with a class and a probability on every character."""

_BYTES_PER_VALUE = 100
_VALUES_PER_SECOND = 500_000
_MEMORY_PER_BYTE_SENT = 12
_MEGABYTES_SENT_PER_SECOND = 2


def scaled(limits: Limits, datasets: Iterable[Dataset], file_size: int) -> Limits:
    """Return the limits for a file of this many bytes with predictions for these splits.

    There is room for the file to repeat each datapoint's inputs and gold beside its predictions.
    """
    datapoints, bulk = 0, 0
    for dataset in datasets:
        datapoints += len(dataset.items)
        bulk += dataset.bulk
    values = VALUES_PER_DATAPOINT * datapoints + VALUES_PER_UNIT * bulk
    memory = _BYTES_PER_VALUE * values + _MEMORY_PER_BYTE_SENT * file_size
    seconds = values // _VALUES_PER_SECOND + file_size // MEGABYTE // _MEGABYTES_SENT_PER_SECOND
    return replace(
        limits,
        rows=min(limits.rows, limits.spare_rows + ROWS_PER_DATAPOINT * datapoints),
        values=min(limits.values, limits.spare_values + values),
        check_mb=limits.check_mb + memory // MEGABYTE,
        check_seconds=limits.check_seconds + seconds,
    )
