"""Read a predictions file, and check it against a dataset's inputs."""

from dataclasses import replace
from typing import Any

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files import read_tables
from shroom_scoring.files.names import official_name
from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import VALUE, Table, plain_name
from shroom_scoring.files.texts import warn_if_text_differs
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.limits import Limits
from shroom_scoring.predictions.matching import match_rows
from shroom_scoring.problems import Findings, shorten

Predictions = dict[str, Any]
"""Each datapoint's prediction by its key, as JSON in the shape that its kind gives it."""


def prediction_tables(
    data: bytes, name: str, kind: Kind, choice: FieldChoice, limits: Limits, findings: Findings
) -> list[Table]:
    """Read an upload's tables, leaving out small ones that hold no predictions."""
    limits.check_upload(len(data), name)
    names = [
        "id",
        kind.schema.id_column,
        *kind.schema.prediction_fields,
        *filter(None, (choice.label, choice.probability)),
    ]
    read = read_tables(data, name, set(map(plain_name, names)), limits, findings)
    tables = [kind.schema.with_ids(_with_values_named(table, kind)) for table in read]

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
    rows = kind.read_predictions(table, choice, findings)
    order = match_rows(table, rows, dataset, findings)
    texts = {f: found for f in kind.schema.text_fields if (found := kind.columns.find(table, f))}
    predictions = {}
    for item, row in zip(dataset.items, order or (), strict=False):
        if row is not None and rows[row] is not None:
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
    return Dataset(dataset.kind, [replace(item, gold=None) for item in dataset.items])
