"""What the benchmarks of models share."""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.baselines import Scored
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.offline import read_fit, score_split
from shroom_worker.runs.outcomes import examples_of


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto", help="ours; the plain loops are in fp32")
    return parser


def sample_of(path: Path, size: int) -> Dataset:
    """Read a labelled file, and return a seeded sample of its items."""
    return sampled(read_fit([path])[0][1], size)


def sampled(dataset: Dataset, size: int) -> Dataset:
    return replace(
        dataset, items=random.Random(0).sample(dataset.items, min(size, len(dataset.items)))
    )


def our_scores(
    names: Sequence[str], dataset: Dataset, model: str, machine: Machine
) -> list[Sequence[Any]]:
    """Return each detector's scores, as `shroom baseline run` computes them."""
    detectors = [detector_named(name) for name in names]
    columns = score_split(detectors, ("", dataset), RunChoices(model=model), machine)
    return [column.scores for column in columns]


def accuracy_of(
    name: str, data: Dataset, scores: Sequence[Any], fit: Dataset, fit_scores: Sequence[Any]
) -> float:
    """Return the accuracy of a detector's scores, at the threshold that is fitted on `fit`."""
    known = Scored(examples_of(fit), fit_scores, list(fit.gold.values()))
    predict = partial(detector_named(name).predict, data.kind, per_task=False)
    rows = data.kind.baselines.predict_all(Scored(examples_of(data), scores), known, predict).rows
    gold = (data.kind.export({}, each) for each in data.gold.values())
    return fmean(row["label"] == each["label"] for row, each in zip(rows, gold, strict=True))


def warm_up(name: str, dataset: Dataset, model: str, machine: Machine) -> None:
    """Load the model, which no timing includes."""
    our_scores([name], replace(dataset, items=dataset.items[:1]), model, machine)
