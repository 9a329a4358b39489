"""Checking and scoring predictions against a caller's own data, track by track."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import numpy as np

from shroom_scoring.datasets.splits import Split, with_each_split
from shroom_scoring.files.sources import SourceFile
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.datapoints import Fields, text_digest
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.limits import Limits
from shroom_scoring.predictions.files import (
    Predictions,
    prediction_tables,
    read_predictions,
    scaled,
)
from shroom_scoring.predictions.own_metrics import with_own_metrics
from shroom_scoring.predictions.scores import (
    Result,
    evaluate_with_resamples,
    scores_by_datapoint,
    signature_of,
)
from shroom_scoring.predictions.targets import Target, divide_by_track, pair_files
from shroom_scoring.problems import Findings, Problem, listing, refusal
from shroom_scoring.uncertainty.resamples import Resampled


@dataclass(frozen=True)
class Answered:
    """A split, with the checked predictions for it."""

    split: Split
    predictions: Predictions


@dataclass(frozen=True)
class Checked:
    answered: list[Answered]
    warnings: tuple[Problem, ...]
    unchecked: list[str]
    """The names of the predictions files that are for none of the splits."""


def check_predictions(
    file: SourceFile, splits: Sequence[Split], choice: FieldChoice, limits: Limits | None = None
) -> Checked:
    """Pair each table of predictions with its split and check it, or raise `Refused`."""
    findings, kind = Findings(), splits[0].dataset.kind
    datasets = [each.dataset for each in splits]
    limits = scaled(limits or Limits.from_environment(), datasets, len(file.content))
    tables = prediction_tables(file.content, file.name, kind, choice, limits, findings)
    pairs = _pair(tables, splits, findings) if tables else []
    answered = [
        Answered(split, read_predictions(table, split.dataset, choice, findings))
        for table, split in pairs
    ]
    findings.refuse_if_faulty()
    # With several splits, every table was matched to some of them, so none is unchecked.
    if len(splits) > 1:
        return Checked(answered, findings.warnings, [])
    unchecked = [table.name for table in tables if table is not pairs[0][0]]
    return Checked(answered, findings.warnings, unchecked)


def _pair(
    tables: Sequence[Table], splits: Sequence[Split], findings: Findings
) -> list[tuple[Table, Split]]:
    targets = [Target("", each.split, each.title, each.dataset) for each in splits]
    parts = [part for table in tables for part in divide_by_track(table, targets)]
    by_dataset = {id(each.dataset): each for each in (*splits, *with_each_split(splits))}
    paired: dict[str, tuple[Table, Split]] = {}
    for table, dataset in pair_files(
        parts, [(each.name, each.dataset) for each in by_dataset.values()]
    ):
        split = by_dataset[id(dataset)]
        if split.name in paired:
            text = f"This and {paired[split.name][0].name} are both for {split.name}. Keep one."
            findings.about(table.name).fault("two-files", text)
        paired[split.name] = table, split
    return sorted(paired.values(), key=lambda pair: pair[1].title)


def refuse_if_unscorable(checked: Checked, file: SourceFile) -> None:
    """Refuse predictions for data with no labels, or for splits that have no one mean."""
    splits = [each.split for each in checked.answered]
    if len({each.split for each in splits}) > 1 or len({each.title for each in splits}) < len(
        splits
    ):
        text = f"It has predictions for several splits: {listing(each.name for each in splits)}."
        raise refusal("which-split", f"{text} Score one split at a time.", file=file.name)
    for each in splits:
        if not each.dataset.has_gold:
            columns = listing(each.dataset.kind.schema.label_columns)
            text = f"It has no labels to score against, in {columns}."
            if others := each.dataset.items[0].extra:
                text += f" Its fields without a role are {listing(others)}."
            text += " Without labels, a file can only be validated."
            raise refusal("no-gold", text, file=each.name)


def tracks_left_out(answered: Sequence[Answered], splits: Sequence[Split]) -> tuple[Problem, ...]:
    """Return a warning if a mean over several tracks lacks some of its split's tracks."""
    covered = {each.split.title for each in answered}
    same_split = [each.title for each in splits if each.split == answered[0].split.split]
    left_out = sorted(set(same_split) - covered)
    if len(answered) == 1 or not left_out:
        return ()
    text = f"The mean leaves out the tracks that lack predictions: {listing(left_out)}."
    return (Problem(code="missing-tracks", text=text),)


def score_track(answered: Answered) -> tuple[Result, Resampled]:
    dataset, predictions = answered.split.dataset, answered.predictions
    result, resampled = evaluate_with_resamples(
        dataset.kind, dataset.gold, predictions, dataset.content_hash, dataset.groups_by_key
    )
    result, resampled = with_own_metrics(result, resampled, dataset, predictions)
    datapoints = partial(scores_by_datapoint, dataset, predictions, result.metrics)
    return result.with_datapoints(datapoints), resampled


def mean_of_tracks(
    answered: Sequence[Answered], scores: Sequence[tuple[Result, Resampled]]
) -> tuple[Result, Resampled]:
    """Return the unweighted mean of the tracks' scores. A single track's score is left as it is.

    Each track is resampled on its own, so the means of their resamples are resamples of the mean.
    """
    if len(scores) == 1:
        return scores[0]
    tracks = {each.split.title: score[0] for each, score in zip(answered, scores, strict=True)}
    parts = [resampled for _, resampled in scores]
    names = list(parts[0].metrics)
    mean = Resampled(
        metrics={name: _mean([part.metrics[name] for part in parts]) for name in names},
        values={name: np.mean([part.values[name] for part in parts], axis=0) for name in names},
        hits={},
        size=sum(part.size for part in parts),
    )
    data = text_digest([each.split.dataset.content_hash for each in answered])
    is_grouped = any(each.split.dataset.groups for each in answered)
    signature = signature_of(answered[0].split.dataset.kind, data, is_grouped)
    result = Result(
        metrics=mean.metrics,
        intervals=mean.intervals,
        warnings=tuple(replace(w, file=name) for name, r in tracks.items() for w in r.warnings),
        signature=f"{signature}|tracks:{len(tracks)}",
        tracks=tracks,
    )
    return result.with_datapoints(partial(_datapoints_of, tracks)), mean


def _mean(values: Sequence[float | None]) -> float | None:
    """Return the mean, which is undefined if any value is."""
    defined = [value for value in values if value is not None]
    return fmean(defined) if len(defined) == len(values) else None


def _datapoints_of(tracks: dict[str, Result]) -> list[Fields]:
    return [{"track": name, **row} for name, each in tracks.items() for row in each.by_datapoint()]
