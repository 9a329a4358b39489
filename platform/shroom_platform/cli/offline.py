"""Commands that need neither a server nor a database."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import shroom_scoring
from shroom_platform.cli.options import Gold, LabelField, Predictions, ProbabilityField, TaskName
from shroom_platform.cli.output import (
    AsJson,
    print_json,
    print_metrics,
    print_problems,
    print_table,
    refusals_reported,
)
from shroom_scoring.datasets.splits import Split
from shroom_scoring.kinds.base import FieldChoice
from shroom_scoring.offline import validate_tracks


def score(
    predictions: Predictions,
    gold: Gold,
    label_field: LabelField = "",
    probability_field: ProbabilityField = "",
    task: TaskName = "",
    as_json: AsJson = False,
) -> None:
    """Score predictions against a labelled file, with 95% intervals."""
    with refusals_reported(as_json):
        result = shroom_scoring.score(
            predictions,
            gold,
            label_field=label_field,
            probability_field=probability_field,
            task=task,
        )
    shown = result_data(result)
    if as_json:
        print_json(shown)
        return
    print_problems("Warning", shown["warnings"])
    if result.tracks:
        results = [*result.tracks.items(), ("Mean", result)]
        print_table(["Track", *result.metrics], [[name, *each.cells()] for name, each in results])
    else:
        print_metrics(result.metrics, intervals=result.intervals)


def result_data(result: shroom_scoring.Result) -> dict[str, Any]:
    """Return a scoring result as `--json` prints it."""
    return {
        "metrics": result.metrics,
        "intervals": result.intervals,
        "warnings": [warning.as_dict() for warning in result.warnings],
        "signature": result.signature,
        "tracks": {track: result_data(each) for track, each in result.tracks.items()},
    }


def validate(
    predictions: Predictions,
    data: Annotated[Path, Option(metavar="FILE", help="The split; it needs no labels.")],
    label_field: LabelField = "",
    probability_field: ProbabilityField = "",
    task: TaskName = "",
    as_json: AsJson = False,
) -> None:
    """Check predictions against a split, as a server would."""
    choice = FieldChoice(label_field, probability_field)
    with refusals_reported(as_json):
        splits, found = validate_tracks(predictions, data, choice, task=task)
    warnings = [warning.as_dict() for warning in found]
    sizes = {_place(split, splits): len(split.dataset.items) for split in splits}
    if as_json:
        print_json({"warnings": warnings, "tracks": sizes})
        return
    print_problems("Warning", warnings)
    if len(sizes) > 1:
        print_table(["Track", "Valid predictions"], sizes.items())
    else:
        print("The file is valid.")


def _place(split: Split, splits: list[Split]) -> str:
    """Name a split by its track, or by its file if another of the splits has that track too."""
    is_shared = sum(other.title == split.title for other in splits) > 1
    return split.name if is_shared else split.title
