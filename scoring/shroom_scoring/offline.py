"""Score and validate files on disk, with no server."""

from dataclasses import replace
from pathlib import Path

from shroom_scoring.kinds.base import FieldChoice
from shroom_scoring.limits import Limits
from shroom_scoring.predictions.on_disk import File, check_files, read_scorable
from shroom_scoring.predictions.results import Result
from shroom_scoring.predictions.scoring import evaluate
from shroom_scoring.problems import Problem
from shroom_scoring.tasks import TaskSource, optional_task


def score(
    predictions: File,
    gold: File,
    *,
    label_field: str | None = None,
    probability_field: str | None = None,
    limits: Limits | None = None,
    task: TaskSource | None = None,
) -> Result:
    """Score a predictions file against a labelled file. Raises `Refused` with every fault.

    `task` is a built-in task's name or a task file. Without it, the gold must be a built-in task's.
    """
    choice = FieldChoice(label_field, probability_field)
    dataset, predicted, warnings = read_scorable(
        predictions, gold, choice, limits, optional_task(task)
    )
    result = evaluate(dataset.kind, dataset.gold, predicted, dataset.content_hash)
    return replace(result, warnings=warnings + result.warnings)


def validate(
    predictions: File,
    data: File,
    *,
    label_field: str | None = None,
    probability_field: str | None = None,
    limits: Limits | None = None,
    task: TaskSource | None = None,
) -> tuple[Problem, ...]:
    """Check a predictions file against a split's inputs. Returns warnings, or raises `Refused`."""
    choice = FieldChoice(label_field, probability_field)
    _, findings = check_files(
        Path(predictions), Path(data), choice, limits, optional_task(task), with_gold=False
    )
    return findings.warnings
