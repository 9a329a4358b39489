"""The last step of a run: from chunks' raw scores to a predictions file with its signature."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from shroom_scoring.kinds.datapoints import Dataset, Fields
from shroom_scoring.kinds.examples import Example, Scored
from shroom_scoring.problems import refusal
from shroom_worker.detectors.base import Detector
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import ChunkResult


def examples_of(dataset: Dataset) -> list[Example]:
    return [dataset.kind.example(item.key, item.inputs) for item in dataset.items]


@dataclass
class Column:
    """One detector's scores on one split, and how they came about."""

    detector: Detector
    options: dict[str, str]
    scores: Sequence[Any]
    is_proxy: bool
    fallbacks: Counter[str] = field(default_factory=Counter)
    models: set[str] = field(default_factory=set)
    precisions: set[str] = field(default_factory=set)


def gather(
    detector: Detector,
    examples: Sequence[Example],
    chunks: Sequence[tuple[Sequence[int], ChunkResult]],
    choices: RunChoices,
) -> Column:
    """Put the chunks' scores back in the split's order, and do what needs the whole split."""
    raw: list[Any] = [None] * len(examples)
    is_proxy = any(choices.is_proxy(detector, example) for example in examples)
    column = Column(detector, choices.options_for(detector), raw, is_proxy)
    for positions, result in chunks:
        for position, score in zip(positions, result.scores[detector.name], strict=True):
            raw[position] = score
        column.fallbacks.update(result.fallbacks[detector.name])
        column.models.add(result.model)
        column.precisions.add(result.precision)
    if all(score is None for score in raw):
        causes = " ".join(f"{text} ({count:,})." for text, count in column.fallbacks.items())
        raise refusal("no-scores", f"{detector.name} could score no datapoint. {causes}")
    column.scores = detector.finish(examples, raw, column.options)
    return column


@dataclass(frozen=True)
class Part:
    """A split with its columns: the detector's own, or one for each member of an ensemble."""

    name: str
    dataset: Dataset
    columns: Sequence[Column]


@dataclass(frozen=True)
class Outcome:
    rows: list[Fields]
    signature: str
    notes: list[str]
    fallbacks: dict[str, int]
    is_proxy: bool

    def as_file(self, *, lines: bool = False) -> bytes:
        rows = [json.dumps(row, allow_nan=False) for row in self.rows]
        return ("\n".join(rows) + "\n" if lines else "[\n" + ",\n".join(rows) + "\n]\n").encode()


def finish(detector: Detector, target: Part, fit: Sequence[Part], per_task: bool) -> Outcome:
    """Predict `target`, whose gold is never read."""
    kind = target.dataset.kind
    known = _scored(detector, fit, with_gold=True) if fit else None
    predicted = detector.predict(
        kind, _scored(detector, [target], with_gold=False), known, per_task
    )
    rows = [
        {"id": item.inputs["id"], **row} if "id" in item.inputs else row
        for item, row in zip(target.dataset.items, predicted.rows, strict=True)
    ]

    columns = [column for part in (target, *fit) for column in part.columns]
    members = [f"{c.detector.name}:{c.detector.version}" for c in target.columns]
    is_proxy = any(column.is_proxy for column in columns)
    parts = {
        detector.name: detector.version,
        **({"members": "+".join(members)} if detector.members else target.columns[0].options),
        "model": ",".join(sorted({m for column in columns for m in column.models if m})),
        "proxy": "yes" if is_proxy else "",
        "precision": ",".join(sorted({p for column in columns for p in column.precisions if p})),
        **predicted.parameters,
        "fit": ",".join(part.dataset.content_hash[:12] for part in fit),
    }
    notes = [f"Fitted on {' and '.join(part.name for part in fit)}."] if fit else []
    if is_proxy:
        notes.append("A proxy: it ran on another model than the method asks for.")
    fallbacks = {
        f"{column.detector.name}: {text}" if detector.members else text: count
        for column in target.columns
        for text, count in column.fallbacks.items()
    }
    signature = "|".join(f"{name}:{value}" for name, value in parts.items() if value)
    return Outcome(rows, signature, notes + predicted.notes, fallbacks, is_proxy)


def _scored(detector: Detector, parts: Sequence[Part], *, with_gold: bool) -> Scored:
    examples, scores = [], list[Any]()
    for part in parts:
        examples += examples_of(part.dataset)
        columns = [column.scores for column in part.columns]
        scores += zip(*columns, strict=True) if detector.members else columns[0]
    gold = [item.gold or {} for part in parts for item in part.dataset.items] if with_gold else []
    return Scored(examples, scores, gold)
