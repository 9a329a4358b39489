"""What the fuzzers of the file reader share: good files to start from, and ways to read one."""

import json
from collections.abc import Iterator

from shroom_scoring import Limits
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.predictions.files import prediction_tables, read_predictions, scaled
from shroom_scoring.predictions.scores import evaluate_with_resamples
from shroom_scoring.problems import Findings
from tests import examples
from tests.scoring import forms

LIMITS = Limits(unpacked_mb=2, rows=50_000, values=2_000_000)
GOLD = [examples.datapoints(), examples.summaries(), examples.answers()]
RUNS = [examples.predictions(), examples.WORD_PROBS, examples.span_guesses()]
SPLITS = [load_datasets(examples.encoded(s), "a.json", LIMITS, Findings())[0][1] for s in GOLD]


def as_dataset(content: bytes) -> None:
    findings = Findings()
    loaded = load_datasets(content, "val.model-aware.json", LIMITS, findings)
    findings.refuse_if_faulty()
    for _, dataset in loaded:
        for item in dataset.items:  # as the database will have to take it
            json.dumps(
                [item.key, item.inputs, item.gold, item.extra], allow_nan=False, ensure_ascii=False
            ).encode()


def as_predictions(content: bytes, dataset: Dataset) -> None:
    findings, choice = Findings(), FieldChoice()
    limits = scaled(LIMITS, [dataset], len(content))
    tables = prediction_tables(content, "run", dataset.kind, choice, limits, findings)
    found = [read_predictions(table, dataset, choice, findings) for table in tables]
    findings.refuse_if_faulty()
    for predictions in found:
        result, _ = evaluate_with_resamples(
            dataset.kind, dataset.gold, predictions, dataset.content_hash
        )
        json.dumps([predictions, result.metrics], allow_nan=False)


def text_seeds() -> Iterator[tuple[str, int, bool]]:
    """Yield good files as text, each with the place of its split and whether it is a dataset."""
    for is_dataset, files in ((True, GOLD), (False, RUNS)):
        for kind, rows in enumerate(files):
            for text in (json.dumps(rows), forms.lines(rows), forms.delimited(rows[:1])):
                yield text, kind, is_dataset
    for save in forms.FORMS.values():
        if isinstance(text := save(RUNS[0]), str):
            yield text, 0, False
