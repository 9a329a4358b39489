"""Load data, and check, score and compare predictions, with no server.

Each function takes paths, folders, open files, lists of dicts, DataFrames and `datasets.Dataset`
objects, and raises `Refused` with every fault. `task` is a built-in task's name, a task file or
its content. Without it, the data must be a built-in task's.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from shroom_scoring.analysis.comparisons import Comparison, System, compare_systems
from shroom_scoring.datasets.splits import Split, pick_splits, read_splits
from shroom_scoring.files.sources import Source, read_source
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.limits import Limits
from shroom_scoring.predictions.offline import (
    check_predictions,
    mean_of_tracks,
    refuse_if_unscorable,
    score_track,
    tracks_left_out,
)
from shroom_scoring.predictions.scores import Result
from shroom_scoring.problems import Problem, needing_extras, refusal
from shroom_scoring.tasks import TaskSource, optional_task


def score(
    predictions: Source,
    gold: Source,
    *,
    label_field: str | None = None,
    probability_field: str | None = None,
    limits: Limits | None = None,
    task: TaskSource | None = None,
) -> Result:
    """Score predictions against labelled data. Several tracks get a result each, and their mean."""
    splits = read_splits(gold, optional_task(task), limits)
    file = read_source(predictions, "predictions")
    checked = check_predictions(file, splits, FieldChoice(label_field, probability_field), limits)
    refuse_if_unscorable(checked, file)
    result, _ = mean_of_tracks(checked.answered, list(map(score_track, checked.answered)))
    left_out = tracks_left_out(checked.answered, splits)
    return result.with_warnings(checked.warnings + left_out + result.warnings)


def validate(
    predictions: Source,
    data: Source,
    *,
    label_field: str | None = None,
    probability_field: str | None = None,
    limits: Limits | None = None,
    task: TaskSource | None = None,
) -> tuple[Problem, ...]:
    """Check predictions against a split's inputs, as a site would, and return the warnings."""
    choice = FieldChoice(label_field, probability_field)
    return validate_tracks(predictions, data, choice, limits, task)[1]


def validate_tracks(
    predictions: Source,
    data: Source,
    choice: FieldChoice,
    limits: Limits | None = None,
    task: TaskSource | None = None,
) -> tuple[list[Split], tuple[Problem, ...]]:
    """Check as `validate` does, and also return the splits that the predictions are for."""
    splits = read_splits(data, optional_task(task), limits, with_gold=False)
    checked = check_predictions(read_source(predictions, "predictions"), splits, choice, limits)
    text = f"Not checked, as it isn't for {splits[0].name}."
    ignored = tuple(Problem(code="ignored", text=text, file=name) for name in checked.unchecked)
    return [each.split for each in checked.answered], checked.warnings + ignored


def compare(
    systems: Sequence[Source] | Mapping[str, Source],
    gold: Source,
    *,
    label_field: str | None = None,
    probability_field: str | None = None,
    limits: Limits | None = None,
    task: TaskSource | None = None,
) -> Comparison:
    """Test whether systems really differ. Give their predictions as a list, or by their names."""
    if not isinstance(systems, list | tuple | Mapping) or len(systems) < 2:
        raise refusal("bad-source", "Give a list or a dict with two or more systems' predictions.")
    if isinstance(systems, Mapping):
        named = list(systems.items())
    else:
        named = [(_name_of(each, number), each) for number, each in enumerate(systems, start=1)]
    choice = FieldChoice(label_field, probability_field)
    splits = read_splits(gold, optional_task(task), limits)
    return compare_systems(
        [System(str(name), each, choice) for name, each in named], splits, limits
    )


def _name_of(predictions: Source, number: int) -> str:
    return str(predictions) if isinstance(predictions, str | os.PathLike) else f"system {number}"


@overload
def load(
    data: Source,
    *,
    split: str = ...,
    track: str = ...,
    as_frame: Literal[False] = ...,
    limits: Limits | None = ...,
    task: TaskSource | None = ...,
) -> list[Fields]: ...
@overload
def load(
    data: Source,
    *,
    split: str = ...,
    track: str = ...,
    as_frame: Literal[True],
    limits: Limits | None = ...,
    task: TaskSource | None = ...,
) -> Any: ...
def load(
    data: Source,
    *,
    split: str = "",
    track: str = "",
    as_frame: bool = False,
    limits: Limits | None = None,
    task: TaskSource | None = None,
) -> Any:
    """Return a split's datapoints in the task's own columns, as dicts or as a pandas DataFrame.

    `split` and `track` pick from data that holds several. Tracks of one split are joined.
    """
    splits = pick_splits(read_splits(data, optional_task(task), limits), split, track)
    kind = splits[0].dataset.kind
    rows = [
        (item.extra or {}) | kind.export(item.inputs, item.gold)
        for each in splits
        for item in each.dataset.items
    ]
    if not as_frame:
        return rows
    with needing_extras("A DataFrame"):
        import pandas  # slow to import, so scoring does without it

    return pandas.DataFrame(rows)
