"""Read a predictions file, and check it against a dataset's inputs."""

from dataclasses import replace
from typing import Any

from shroom_scoring.files import read_tables
from shroom_scoring.files.names import official_name
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.base import FieldChoice, Kind
from shroom_scoring.kinds.datapoints import Dataset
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
        kind.id_column,
        *kind.prediction_fields,
        *filter(None, (choice.label, choice.probability)),
    ]
    read = read_tables(data, name, set(map(plain_name, names)), limits, findings)
    tables = [kind.with_ids(table) for table in read]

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


def read_predictions(
    table: Table, dataset: Dataset, choice: FieldChoice, findings: Findings
) -> Predictions:
    """Check a table against a dataset's inputs. The result is usable only if no fault was found."""
    dataset = _without_gold(dataset)
    findings = findings.about(table.name)
    rows = dataset.kind.read_predictions(table, choice, findings)
    order = match_rows(table, rows, dataset, findings)
    predictions = {}
    for item, row in zip(dataset.items, order or (), strict=False):
        if row is not None and rows[row] is not None:
            name = f"id {shorten(item.key)}" if dataset.has_ids else table.place(row)
            dataset.kind.check_prediction(rows[row], item.inputs, name, findings)
            predictions[item.key] = rows[row]
    return predictions


def _without_gold(dataset: Dataset) -> Dataset:
    """Return the dataset without its gold, so that validation can't leak it."""
    if not dataset.has_gold:
        return dataset
    return Dataset(dataset.kind, [replace(item, gold=None) for item in dataset.items])
