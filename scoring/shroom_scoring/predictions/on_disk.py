"""Checking a predictions file on disk against a dataset file."""

import os
from pathlib import Path

from shroom_scoring.datasets.loading import load_datasets
from shroom_scoring.datasets.locating import divide
from shroom_scoring.files import read_bytes
from shroom_scoring.kinds.base import FieldChoice
from shroom_scoring.kinds.datapoints import Dataset
from shroom_scoring.limits import Limits
from shroom_scoring.predictions.allowance import scaled
from shroom_scoring.predictions.reading import Predictions, prediction_tables, read_predictions
from shroom_scoring.predictions.routing import pair_files
from shroom_scoring.problems import Findings, Problem, listing, refusal
from shroom_scoring.tasks import Task

File = str | os.PathLike[str]


def read_scorable(
    predictions: File,
    gold: File,
    choice: FieldChoice,
    limits: Limits | None = None,
    task: Task | None = None,
) -> tuple[Dataset, Predictions, tuple[Problem, ...]]:
    """Return a labelled split, the checked predictions for it, and the warnings about them."""
    checked, findings = check_files(
        Path(predictions), Path(gold), choice, limits, task, with_gold=True
    )
    if len(checked) > 1:
        text = (
            "It has predictions for several splits of the gold. Name one split's file as the gold."
        )
        raise refusal("which-split", text, file=Path(predictions).name)
    [(dataset, predicted)] = checked
    if not dataset.has_gold:
        text = f"It has no labels to score against, in {listing(dataset.kind.label_columns)}."
        if others := dataset.items[0].extra:
            text += f" Its fields without a role are {listing(others)}."
        text += " Without labels, a file can only be validated."
        raise refusal("no-gold", text, file=Path(gold).name)
    return dataset, predicted, findings.warnings


def check_files(
    predictions: Path,
    data: Path,
    choice: FieldChoice,
    limits: Limits | None,
    task: Task | None,
    *,
    with_gold: bool,
) -> tuple[list[tuple[Dataset, Predictions]], Findings]:
    """Return each split of `data` with its checked predictions. Raises `Refused` on faults."""
    limits = limits or Limits.from_environment()
    about_data = Findings()  # its warnings are for whoever made the dataset
    datasets = load_datasets(
        read_bytes(data), data.name, limits, about_data, with_gold=with_gold, task=task
    )
    about_data.refuse_if_faulty()

    findings = Findings()
    kind = datasets[0][1].kind
    content = read_bytes(predictions)
    limits = scaled(limits, (dataset for _, dataset in datasets), len(content))
    tables = prediction_tables(content, predictions.name, kind, choice, limits, findings)
    pairs = pair_files(tables, _with_each_split(datasets)) if tables else []
    checked = [(dataset, read_predictions(t, dataset, choice, findings)) for t, dataset in pairs]
    findings.refuse_if_faulty()
    if not with_gold:
        unpaired = {table.name for table in tables} - {table.name for table, _ in pairs}
        for name in unpaired:
            findings.about(name).warn("ignored", f"Not checked, as it isn't for {data.name}.")
    return checked, findings


def _with_each_split(datasets: list[tuple[str, Dataset]]) -> list[tuple[str, Dataset]]:
    """Add the splits of any file that has several in a column, as predictions may be for one."""
    parts = []
    for name, dataset in datasets:
        if len(splits := divide(dataset, "split")) > 1:
            parts += [(f"{name}/{split}", part) for (split,), part in splits.items()]
    return datasets + parts
