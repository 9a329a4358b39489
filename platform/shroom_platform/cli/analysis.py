"""Commands that compare systems and write the report."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from shroom_platform.cli.offline import result_data
from shroom_platform.cli.options import Competition, TaskName
from shroom_platform.cli.output import (
    AsJson,
    print_json,
    print_problems,
    print_table,
    refusals_reported,
)
from shroom_platform.common.formatting import (
    format_difference,
    format_interval,
    format_metric,
    format_p,
)
from shroom_scoring.analysis.comparing import Comparison, compare_files
from shroom_scoring.kinds.base import FieldChoice
from shroom_scoring.problems import refusal, shorten
from shroom_scoring.tasks import optional_task
from shroom_scoring.uncertainty.paired import is_significant

ITEMS_PRINTED = 10
_FIELD_HELP = 'Give it once for all the files, or once for each, with "" for the usual one.'


def compare(
    predictions: Annotated[list[Path], Argument(help="Two or more predictions files.")],
    gold: Annotated[Path, Option(metavar="FILE", help="A labelled split.")],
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
    choices = map(FieldChoice, labels, probabilities)
    with refusals_reported(as_json):
        comparison = compare_files(
            list(zip(predictions, choices, strict=True)), gold, optional_task(task)
        )
    shown = _as_data(comparison, [str(path) for path in predictions])
    if as_json:
        print_json(shown)
        return
    print_problems("Warning", [each for system in shown["systems"] for each in system["warnings"]])
    _print_systems(shown["systems"], [metric.name for metric in comparison.dataset.kind.metrics])
    _print_pairs(comparison)
    if comparison.disagreements is not None:
        _print_items(shown["items"])


def _field_per_file(files: list[Path], fields: list[str] | None, option: str) -> list[str]:
    """Return a field's name for each file, from an option given once for all or once for each."""
    fields = fields or [""]
    if len(fields) not in (1, len(files)):
        raise BadParameter(f"There are {len(files)} files. {_FIELD_HELP}", param_hint=option)
    if len(fields) == 1:
        return fields * len(files)
    return fields


def _as_data(comparison: Comparison, names: list[str]) -> dict[str, Any]:
    """Return the comparison as `--json` prints it."""
    systems = zip(names, comparison.results, strict=True)
    data: dict[str, Any] = {
        "systems": [{"file": name, **result_data(result)} for name, result in systems],
        "pairs": [
            {
                "first": names[pair.first],
                "second": names[pair.second],
                "metric": metric,
                "difference": pair.difference.value,
                "interval": pair.difference.interval,
                "test": pair.difference.test,
                "p_value": pair.difference.p_value,
                "p_holm": pair.corrected,
            }
            for metric, pairs in comparison.pairs.items()
            for pair in pairs
        ],
    }
    if comparison.disagreements is not None:
        items, output = comparison.dataset.items, comparison.dataset.kind.output_field
        data["items"] = [
            {
                "row": each.position + 1,
                "id": items[each.position].inputs.get("id"),
                "output": items[each.position].inputs.get(output, ""),
                "errors": [each.first_errors, each.second_errors],
            }
            for each in comparison.disagreements
        ]
    return data


def _print_systems(systems: list[dict[str, Any]], metrics: list[str]) -> None:
    def cell(system: dict[str, Any], name: str) -> str:
        value, interval = system["metrics"][name], system["intervals"][name]
        return f"{format_metric(value)} {format_interval(interval)}"

    rows = [
        [number, system["file"], *(cell(system, name) for name in metrics)]
        for number, system in enumerate(systems, start=1)
    ]
    print_table(["System", "File", *metrics], rows)


def _print_pairs(comparison: Comparison) -> None:
    is_corrected = len(comparison.results) > 2
    headings = ["Metric", "Pair", "Difference", "95% interval", "p"]
    if is_corrected:
        headings.append("Holm's p")
    rows = []
    for metric in comparison.dataset.kind.metrics:
        for pair in comparison.pairs[metric.name]:
            row = [
                metric.name,
                f"{pair.first + 1} - {pair.second + 1}",
                format_difference(pair.difference.value),
                format_interval(pair.difference.interval),
                format_p(pair.difference.p_value),
            ]
            if is_corrected:
                row.append(format_p(pair.corrected))
            row.append("they differ" if is_significant(pair.corrected) else "can't be told apart")
            rows.append(row)
    print()
    print_table([*headings, "At 5%"], rows)


def _print_items(items: list[dict[str, Any]]) -> None:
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


def report(
    competition: Competition,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The zip to write. By default, SLUG-report.zip.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the overview paper's tables and figures, with an HTML report, as one zip."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json):
        open_database()
        from shroom_platform.competitions.finding import competition_named
        from shroom_platform.studies.report.archive import write_report_for

        archive = write_report_for(competition_named(competition, code="no-competition"), None)
        path = output or Path(archive.name)
        try:
            path.write_bytes(archive.content)
        except OSError as error:
            raise refusal("output", f"Can't write {path}: {error.strerror}.") from None
    if as_json:
        print_json({"output": str(path)})
    else:
        print(f"Wrote {path}. It shows hidden scores too, so keep it private until you publish.")
