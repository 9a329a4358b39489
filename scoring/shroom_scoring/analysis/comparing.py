"""Comparing predictions files on disk, with no server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shroom_scoring.analysis.errors import Disagreement, differing
from shroom_scoring.kinds.base import FieldChoice
from shroom_scoring.kinds.datapoints import Dataset
from shroom_scoring.predictions.on_disk import read_scorable
from shroom_scoring.predictions.results import Result
from shroom_scoring.predictions.scoring import evaluate_with_resamples
from shroom_scoring.problems import Problem, Refused, refusal
from shroom_scoring.tasks import Task
from shroom_scoring.uncertainty.paired import Pair, all_pairs


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    results: list[Result]
    pairs: dict[str, list[Pair]]
    """The comparison of each pair of systems, by the metric's name."""
    disagreements: list[Disagreement] | None
    """The datapoints that the systems label differently, or None unless there are two."""


def compare_files(
    files: Sequence[tuple[Path, FieldChoice]], gold: Path, task: Task | None = None
) -> Comparison:
    """Score the files and compare each pair. Raises `Refused` with the faults of all files."""
    read, faults = [], []
    for path, choice in files:
        try:
            read.append(read_scorable(path, gold, choice, task=task))
        except Refused as refused:
            faults += [_with_full_path(problem, path, gold) for problem in refused.problems]
    if faults:
        raise Refused(*dict.fromkeys(faults))
    dataset = read[0][0]
    if any(other.content_hash != dataset.content_hash for other, _, _ in read):
        text = "The predictions are for different splits of it. Name one split's file as the gold."
        raise refusal("which-split", text, file=gold.name)

    kind, results, resamples, judged = dataset.kind, [], [], []
    for (path, _), (_, predictions, warnings) in zip(files, read, strict=True):
        result, resampled = evaluate_with_resamples(
            kind, dataset.gold, predictions, dataset.content_hash
        )
        own = tuple(replace(each, file=str(path)) for each in warnings + result.warnings)
        results.append(replace(result, warnings=own))
        resamples.append(resampled)
        judged.append(kind.judge([*dataset.gold.values()], [predictions[k] for k in dataset.gold]))
    pairs = {name: all_pairs(resamples, name) for name in results[0].metrics}
    return Comparison(dataset, results, pairs, differing(*judged) if len(files) == 2 else None)


def _with_full_path(problem: Problem, path: Path, gold: Path) -> Problem:
    """Name a problem's file by its whole path, as runs in several folders often share a name."""
    if problem.file == path.name and path.name != gold.name:
        return replace(problem, file=str(path))
    return problem
