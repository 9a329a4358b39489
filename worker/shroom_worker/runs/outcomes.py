"""The last step of a run: from chunks' raw scores to a predictions file with its signature."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.baselines import Example, Predicted, Scored
from shroom_scoring.kinds.datapoints import Fields, text_digest
from shroom_scoring.problems import refusal
from shroom_worker.detectors.base import Detector
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import ChunkResult


def examples_of(dataset: Dataset) -> list[Example]:
    """Return the split's items as detectors see them, without gold."""
    return [dataset.kind.baselines.public_example(item, model_aware=True) for item in dataset.items]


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


def gather_column(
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
class ScoredSplit:
    """A split with its scores: the detector's own column, or one for each member of an ensemble."""

    name: str
    dataset: Dataset
    columns: Sequence[Column]


@dataclass(frozen=True)
class RunOutcome:
    """A finished run's prediction rows, and what is shown with them."""

    rows: list[Fields]
    signature: str
    notes: list[str]
    fallbacks: dict[str, int]
    is_proxy: bool

    def as_file(self, *, lines: bool = False) -> bytes:
        """Return the rows as a JSON array, or as JSON Lines."""
        rows = [json.dumps(row, allow_nan=False) for row in self.rows]
        if lines:
            return ("\n".join(rows) + "\n").encode()
        return ("[\n" + ",\n".join(rows) + "\n]\n").encode()


def finish(
    detector: Detector, target: ScoredSplit, fit: Sequence[ScoredSplit], per_task: bool
) -> RunOutcome:
    """Turn the target's scores into predictions, fitted on `fit`. The target's gold is not read."""
    kind = target.dataset.kind
    known = _joined_scores(detector, fit, with_gold=True) if fit else None
    wanted = _joined_scores(detector, [target], with_gold=False)
    predict = partial(detector.predict, kind, per_task=per_task)
    predicted = kind.baselines.predict_all(wanted, known, predict)
    rows = [
        kind.schema.with_id(item.inputs, row)
        for item, row in zip(target.dataset.items, predicted.rows, strict=True)
    ]

    is_proxy = any(column.is_proxy for part in (target, *fit) for column in part.columns)
    notes = [f"Fitted on {' and '.join(part.name for part in fit)}."] if fit else []
    if is_proxy:
        notes.append("A proxy: it ran on another model than the method asks for.")
    fallbacks = {}
    for column in target.columns:
        prefix = f"{column.detector.name}: " if detector.members else ""
        for text, count in column.fallbacks.items():
            fallbacks[prefix + text] = count
    signature = _signature(detector, target, fit, predicted, is_proxy)
    return RunOutcome(rows, signature, notes + predicted.notes, fallbacks, is_proxy)


def _signature(
    detector: Detector,
    target: ScoredSplit,
    fit: Sequence[ScoredSplit],
    predicted: Predicted,
    is_proxy: bool,
) -> str:
    """Return one line that names everything on which the predictions depend."""
    if detector.members:
        members = [column.detector for column in target.columns]
        settings = {"members": "+".join(f"{each.name}:{each.version}" for each in members)}
    else:
        settings = {name: _as_word(value) for name, value in target.columns[0].options.items()}
    models: set[str] = set()
    precisions: set[str] = set()
    for part in (target, *fit):
        for column in part.columns:
            models |= column.models
            precisions |= column.precisions
    fields = {
        detector.name: detector.version,
        **settings,
        "model": ",".join(sorted(models - {""})),
        "proxy": "yes" if is_proxy else "",
        "precision": ",".join(sorted(precisions - {""})),
        **predicted.parameters,
        "groups": next((p.dataset.kind.schema.group_column for p in fit if p.dataset.groups), ""),
        "fit": ",".join(part.dataset.content_hash[:12] for part in fit),
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items() if value)


def _as_word(value: str) -> str:
    """Return an option's value for a signature, in which a text such as a prompt is a digest."""
    return value if re.fullmatch(r"[\w.+-]{1,40}", value) else text_digest([value])


def _joined_scores(detector: Detector, parts: Sequence[ScoredSplit], *, with_gold: bool) -> Scored:
    """Join the parts' examples and scores. An ensemble gets a tuple of its members' scores."""
    examples: list[Example] = []
    scores: list[Any] = []
    gold: list[Fields] = []
    groups: list[str] = []
    for part in parts:
        examples += examples_of(part.dataset)
        columns = [column.scores for column in part.columns]
        if detector.members:
            scores += zip(*columns, strict=True)
        else:
            scores += columns[0]
        if with_gold:
            gold += [item.gold or {} for item in part.dataset.items]
            groups += [part.dataset.kind.schema.group_of(item) or "" for item in part.dataset.items]
    return Scored(examples, scores, gold, groups=groups)
