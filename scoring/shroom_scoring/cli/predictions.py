"""The commands that score, check and compare predictions, with no server."""

from itertools import combinations, cycle
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import shroom_scoring
from shroom_scoring.analysis.comparisons import Comparison, DifferingItem, System, compare_systems
from shroom_scoring.cli.options import Gold, LabelField, Predictions, ProbabilityField, TaskName
from shroom_scoring.cli.output import (
    AsJson,
    print_json,
    print_metrics,
    print_problems,
    print_table,
    refusals_reported,
)
from shroom_scoring.datasets.splits import Split, read_splits
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.numbers import format_difference, format_interval, format_p
from shroom_scoring.offline import validate_tracks
from shroom_scoring.problems import shorten
from shroom_scoring.tasks import optional_task
from shroom_scoring.uncertainty.paired import is_significant

ITEMS_PRINTED = 10
_FIELD_HELP = 'Give it once for all the files, or once for each, with "" for the usual one.'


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
    shown = _result_data(result)
    if as_json:
        print_json(shown)
        return
    print_problems("Warning", shown["warnings"])
    if result.tracks:
        results = [*result.tracks.items(), ("Mean", result)]
        print_table(["Track", *result.metrics], [[name, *each.cells()] for name, each in results])
    else:
        print_metrics(result.metrics, intervals=result.intervals)


def _result_data(result: shroom_scoring.Result) -> dict[str, Any]:
    """Return a scoring result as `--json` prints it."""
    return {
        "metrics": result.metrics,
        "intervals": result.intervals,
        "warnings": [warning.as_dict() for warning in result.warnings],
        "signature": result.signature,
        "tracks": {track: _result_data(each) for track, each in result.tracks.items()},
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


def compare(
    predictions: Annotated[list[Path], Argument(help="A file, zip or folder for each system.")],
    gold: Gold,
    label_field: Annotated[
        list[str] | None, Option(metavar="FIELD", help=f"The field of the labels. {_FIELD_HELP}")
    ] = None,
    probability_field: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help=f"The field of the probabilities. {_FIELD_HELP}"),
    ] = None,
    task: TaskName = "",
    as_json: AsJson = False,
) -> None:
    """Test whether systems really differ. Several pairs get Holm's correction."""
    if len(predictions) < 2:
        raise BadParameter("Name at least two files.", param_hint="PREDICTIONS")
    labels = _field_per_file(predictions, label_field, "--label-field")
    probabilities = _field_per_file(predictions, probability_field, "--probability-field")
    systems = [
        System(str(path), path, FieldChoice(label, probability))
        for path, label, probability in zip(predictions, labels, probabilities, strict=True)
    ]
    with refusals_reported(as_json):
        comparison = compare_systems(systems, read_splits(gold, optional_task(task)))
    if as_json:
        print_json(_comparison_data(comparison))
        return
    print_problems("Warning", [w.as_dict() for each in comparison.results for w in each.warnings])
    if comparison.tracks:
        _print_tracks(comparison)
    _print_systems(comparison)
    _print_pairs(comparison)
    if comparison.items is not None:
        _print_items(comparison.items)


def _field_per_file(files: list[Path], fields: list[str] | None, option: str) -> list[str]:
    """Return a field's name for each file, from an option given once for all or once for each."""
    fields = fields or [""]
    if len(fields) not in (1, len(files)):
        raise BadParameter(f"There are {len(files)} files. {_FIELD_HELP}", param_hint=option)
    if len(fields) == 1:
        return fields * len(files)
    return fields


def _comparison_data(comparison: Comparison) -> dict[str, Any]:
    """Return the comparison as `--json` prints it."""
    systems = zip(comparison.systems, comparison.results, strict=True)
    data: dict[str, Any] = {
        "systems": [{"file": name, **_result_data(result)} for name, result in systems],
        "pairs": comparison.pairs,
        "tracks": {track: _comparison_data(each) for track, each in comparison.tracks.items()},
    }
    if comparison.items is not None:
        data["items"] = comparison.items
    return data


def _numbers_of_pairs(comparison: Comparison) -> list[str]:
    """Name each pair by its systems' numbers, in the order in which each metric has its pairs."""
    return [f"{a} - {b}" for a, b in combinations(range(1, len(comparison.systems) + 1), 2)]


def _print_tracks(comparison: Comparison) -> None:
    """Print each system's first metric on each track, and the pairs that really differ there."""
    metric = next(iter(comparison.results[0].metrics))
    rows = []
    for track, each in comparison.tracks.items():
        pairs = zip(_numbers_of_pairs(each), each.pairs, strict=False)
        differing = [numbers for numbers, pair in pairs if is_significant(pair["p_holm"])]
        scores = [result.cells()[0] for result in each.results]
        rows.append([track, *scores, ", ".join(differing) or "none"])
    headings = [f"{metric} of {number}" for number in range(1, len(comparison.systems) + 1)]
    print_table(["Track", *headings, "Pairs that differ at 5%"], rows)
    print(f"\nThe mean of {len(comparison.tracks)} tracks")


def _print_systems(comparison: Comparison) -> None:
    systems = enumerate(zip(comparison.systems, comparison.results, strict=True), start=1)
    rows = [[number, name, *result.cells()] for number, (name, result) in systems]
    print_table(["System", "File", *comparison.results[0].metrics], rows)


def _print_pairs(comparison: Comparison) -> None:
    is_corrected = len(comparison.results) > 2
    headings = ["Metric", "Pair", "Difference", "95% interval", "p"]
    if is_corrected:
        headings.append("Holm's p")
    rows = []
    for pair, numbers in zip(comparison.pairs, cycle(_numbers_of_pairs(comparison))):
        row = [
            pair["metric"],
            numbers,
            format_difference(pair["difference"]),
            format_interval(pair["interval"]),
            format_p(pair["p_value"]),
        ]
        if is_corrected:
            row.append(format_p(pair["p_holm"]))
        row.append("they differ" if is_significant(pair["p_holm"]) else "can't be told apart")
        rows.append(row)
    print()
    print_table([*headings, "At 5%"], rows)


def _print_items(items: list[DifferingItem]) -> None:
    """Print the first few datapoints that two systems label differently."""
    first = sum(item["errors"][0] < item["errors"][1] for item in items)
    second = sum(item["errors"][0] > item["errors"][1] for item in items)
    if not items:
        print("\nThey give every datapoint the same labels.")
        return
    print(f"\nDatapoints labelled differently: {len(items):,}.", end=" ")
    print(f"System 1 is better on {first:,} of them, and system 2 on {second:,}.")
    rows = [
        [
            f"row {item['row']}" if item["id"] is None else f"id {item['id']}",
            *item["errors"],
            shorten(" ".join(item["output"].split()), 60),
        ]
        for item in items[:ITEMS_PRINTED]
    ]
    print_table(["Datapoint", "Errors of 1", "Errors of 2", "Output"], rows)
    if len(items) > ITEMS_PRINTED:
        print("--json lists them all.")
