"""Commands that need neither a server nor a database."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import shroom_scoring
from shroom_platform.cli.options import LabelField, Predictions, ProbabilityField, TaskName
from shroom_platform.cli.output import (
    AsJson,
    print_json,
    print_metrics,
    print_problems,
    refusals_reported,
)


def score(
    predictions: Predictions,
    gold: Annotated[Path, Option(metavar="FILE", help="A labelled split.")],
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
    else:
        print_problems("Warning", shown["warnings"])
        print_metrics(result.metrics, intervals=result.intervals)


def result_data(result: shroom_scoring.Result) -> dict[str, Any]:
    """Return a scoring result as `--json` prints it."""
    return {
        "metrics": result.metrics,
        "intervals": result.intervals,
        "warnings": [warning.as_dict() for warning in result.warnings],
        "signature": result.signature,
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
    with refusals_reported(as_json):
        found = shroom_scoring.validate(
            predictions,
            data,
            label_field=label_field,
            probability_field=probability_field,
            task=task,
        )
    warnings = [warning.as_dict() for warning in found]
    if as_json:
        print_json({"warnings": warnings})
    else:
        print_problems("Warning", warnings)
        print("The file is valid.")
