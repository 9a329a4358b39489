"""Fuzz the file reader, as datasets and as predictions. See docs/architecture.md."""

import gzip
import json
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["shroom_scoring"]):
    from shroom_scoring import Limits, Refused
    from shroom_scoring.datasets.loading import load_datasets
    from shroom_scoring.kinds.base import FieldChoice
    from shroom_scoring.predictions.reading import prediction_tables, read_predictions
    from shroom_scoring.predictions.scoring import evaluate
    from shroom_scoring.problems import Findings

from tests import examples
from tests.scoring import forms

LIMITS = Limits(unpacked_mb=2, datapoints=2_000)
SPLITS = [examples.datapoints(), examples.summaries(), examples.answers()]
RUNS = [examples.predictions(), examples.WORD_PROBS, examples.span_guesses()]
DATASETS = [load_datasets(examples.encoded(s), "a.json", LIMITS, Findings())[0][1] for s in SPLITS]


def as_dataset(content):
    findings = Findings()
    loaded = load_datasets(content, "val.model-aware.json", LIMITS, findings)
    findings.refuse_if_faulty()
    for _, dataset in loaded:
        for item in dataset.items:  # as the database will have to take it
            json.dumps(
                [item.key, item.inputs, item.gold, item.extra], allow_nan=False, ensure_ascii=False
            ).encode()


def as_predictions(content, dataset):
    findings, choice = Findings(), FieldChoice()
    tables = prediction_tables(content, "run", dataset.kind, choice, LIMITS, findings)
    found = [read_predictions(table, dataset, choice, findings) for table in tables]
    findings.refuse_if_faulty()
    gold = {item.key: item.gold for item in dataset.items}
    for predictions in found:
        result = evaluate(dataset.kind, gold, predictions, dataset.content_hash)
        json.dumps([predictions, result.metrics], allow_nan=False)


def read(content):
    """Read the content in every way. Any exception but `Refused` is a bug."""
    with suppress(Refused):
        as_dataset(content)
    for dataset in DATASETS:
        with suppress(Refused):
            as_predictions(content, dataset)


def write_seeds(folder):
    folder.mkdir(exist_ok=True)
    seeds = [examples.encoded(rows) for rows in (*SPLITS, *RUNS)]
    seeds += [examples.encoded(forms.delimited(rows[:1])) for rows in (*SPLITS, *RUNS)]
    seeds += [examples.encoded(save(RUNS[0])) for save in forms.FORMS.values()]
    for number, seed in enumerate([*seeds, gzip.compress(seeds[0])]):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
