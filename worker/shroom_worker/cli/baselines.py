"""Commands that run baselines on this machine, and write and describe what they predict."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from shroom_scoring.cli.options import TaskName
from shroom_scoring.cli.output import (
    AsJson,
    print_json,
    print_problems,
    print_table,
    progress_bar,
    refusals_reported,
    writing,
)
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.splits import Split, pick_splits, read_splits
from shroom_scoring.files import read_bytes
from shroom_scoring.files.encoding import decode
from shroom_scoring.files.parquet import write_parquet
from shroom_scoring.kinds.words.kind import RELEASE_CHECKPOINT
from shroom_scoring.problems import Findings, Problem, listing, printable, refusal
from shroom_scoring.tasks import optional_task
from shroom_worker.cli.models import check, train
from shroom_worker.cli.options import Device, Precision, Precisions, assignments

if TYPE_CHECKING:
    from shroom_worker import Summary
    from shroom_worker.runs.outcomes import RunOutcome


def names_of(splits: Sequence[Split]) -> list[str]:
    """Name each split's predictions by its split and track, or else by its own file."""
    places = [f"{each.split}.{each.track}" if each.split and each.track else "" for each in splits]
    if all(places) and len(set(places)) == len(places):
        return [place.replace("/", "_") for place in places]
    return [each.name.replace("/", "_") for each in splits]


def check_writable(output: Path, inputs: Sequence[Path], splits: Sequence[Split]) -> None:
    """Refuse an output that can't or mustn't be written, before a run that may take hours."""
    is_folder = len(splits) > 1 and output.suffix != ".zip"
    if is_folder and (output.is_file() or output.suffix in (".json", ".jsonl", ".parquet")):
        text = f"The data has several splits: {listing(each.name for each in splits)}."
        raise refusal("which-split", f"{text} Write them to a folder or a .zip, or name one file.")
    written = [output / f"{name}.json" for name in names_of(splits)] if is_folder else []
    if {path.resolve() for path in (output, *written)} & {path.resolve() for path in inputs}:
        raise refusal("unwritable", "That would overwrite an input.", file=str(output))
    nearest = output if output.exists() else output.parent
    if (output.is_dir() and not is_folder) or not os.access(nearest, os.W_OK):
        raise refusal("unwritable", "It can't be written. Does its folder exist?", file=str(output))


def write_outcomes(outcomes: Mapping[str, "RunOutcome"], output: Path) -> None:
    if len(outcomes) == 1:
        [outcome] = outcomes.values()
        if output.suffix == ".parquet":
            output.write_bytes(write_parquet(outcome.rows))
        else:
            output.write_bytes(outcome.as_file(lines=output.suffix == ".jsonl"))
        return
    files = [(f"{name}.json", outcome.as_file()) for name, outcome in outcomes.items()]
    if output.suffix == ".zip":
        with zipfile.ZipFile(output, "w") as archive:
            for name, content in files:
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return
    output.mkdir(exist_ok=True)
    for name, content in files:
        (output / name).write_bytes(content)


def print_outcomes(outcomes: Mapping[str, "RunOutcome"], output: Path, as_json: bool) -> None:
    shown = _summary(outcomes)
    if as_json:
        several = outcomes if len(outcomes) > 1 else {}
        print_json(shown | {"tracks": {name: _summary({"": o}) for name, o in several.items()}})
        return
    print_problems("Warning", shown["warnings"])
    if len(outcomes) > 1:
        print_table(["Track", "Predictions"], [(name, len(o.rows)) for name, o in outcomes.items()])
    print(f"Wrote {shown['items']:,} predictions to {output}.", *shown["notes"], sep="\n")
    print(shown["signature"])


def _summary(outcomes: Mapping[str, "RunOutcome"]) -> dict[str, Any]:
    """Return what `--json` prints of some outcomes together."""
    warnings = [
        Problem(
            code="fallback",
            text=f"{text}: {count:,}.",
            count=count,
            file=name if len(outcomes) > 1 else "",
        )
        for name, outcome in outcomes.items()
        for text, count in outcome.fallbacks.items()
    ]
    return {
        "items": sum(len(outcome.rows) for outcome in outcomes.values()),
        "signature": "\n".join(dict.fromkeys(outcome.signature for outcome in outcomes.values())),
        "proxy": any(outcome.is_proxy for outcome in outcomes.values()),
        "notes": list(dict.fromkeys(note for each in outcomes.values() for note in each.notes)),
        "warnings": [warning.as_dict() for warning in warnings],
    }


baseline = typer.Typer(help="Run the reference baselines.", no_args_is_help=True)
baseline.command()(train)
baseline.command()(check)


@baseline.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the baselines that are installed."""
    from shroom_worker.detectors.registry import all_detectors

    found = all_detectors().values()
    if as_json:
        described = [
            {
                "name": detector.name,
                "kinds": detector.kinds,
                "needs": detector.needs.name.lower(),
                "method": detector.method,
            }
            for detector in found
        ]
        print_json({"baselines": described})
        return
    rows = [
        (
            detector.name,
            ", ".join(detector.kinds),
            ", ".join(detector.members or detector.models[:1]) or detector.needs.value,
            "--fit" if detector.needs_fit else "",
        )
        for detector in found
    ]
    print_table(["name", "for", "needs", "and"], rows)


@baseline.command()
def run(
    name: Annotated[str, Argument(help="See `shroom baseline list`.")],
    data: Annotated[
        Path,
        Argument(help="A split, or a zip or folder of several. Its gold is not read."),
    ],
    output: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="A .json, .jsonl or .parquet file. For several tracks, a folder or zip.",
        ),
    ],
    fit: Annotated[
        list[Path] | None, Option(metavar="LABELLED", help="A split to calibrate on.")
    ] = None,
    model: Annotated[str, Option(help="Another model or checkpoint: a hub name or a folder.")] = "",
    replace: Annotated[
        list[str] | None,
        Option(metavar="MODEL=OTHER", help="Another model for one that the data names."),
    ] = None,
    device: Device = "auto",
    precision: Precision = Precisions.auto,
    limit: Annotated[int | None, Option(min=1, help="Only the first so many datapoints.")] = None,
    per_task: Annotated[bool, Option("--per-task", help="Fit a threshold for each task.")] = False,
    member: Annotated[list[str] | None, Option(help="For ensemble: a baseline to combine.")] = None,
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A baseline's own option.")
    ] = None,
    task: TaskName = "",
    split: Annotated[str, Option(help="Only this split, of data that has several.")] = "",
    as_json: AsJson = False,
) -> None:
    """Write a baseline's predictions, in the split's order."""
    from shroom_worker.detectors.context import Machine
    from shroom_worker.detectors.registry import detector_named
    from shroom_worker.runs.choices import RunChoices
    from shroom_worker.runs.offline import read_fit, run_baseline

    choices = RunChoices(
        model=model,
        replacements=assignments(replace),
        per_task=per_task,
        options=assignments(option),
    )
    with refusals_reported(as_json):
        detector = detector_named(name)
        if member and not detector.members:
            raise typer.BadParameter(f"{name} combines no baselines.", param_hint="--member")
        chosen = optional_task(task)
        targets = read_splits(data, chosen, with_gold=False, by_track=False)
        targets = pick_splits(targets, split) if split else targets
        check_writable(output, [data, *(fit or ())], targets)
        labelled, machine = read_fit(fit or (), chosen), Machine(device, precision.value)
        members = [detector_named(each) for each in dict.fromkeys(member or detector.members)]
        outcomes = {}
        for place, target in zip(names_of(targets), targets, strict=True):
            first = (target.name, Dataset(target.dataset.kind, target.dataset.items[:limit]))
            outcomes[place] = run_baseline(
                detector, first, labelled, choices, machine, members, progress_bar
            )
        with writing(output):
            write_outcomes(outcomes, output)
    print_outcomes(outcomes, output, as_json)


def summarize(
    file: Annotated[Path, Argument(help="A text file.")],
    model: Annotated[str, Option(help="A summarization checkpoint.")] = RELEASE_CHECKPOINT,
    device: Device = "auto",
    precision: Precision = Precisions.auto,
    threshold: Annotated[float, Option(min=0, max=1, help="Mark words above this.")] = 0.5,
    as_json: AsJson = False,
) -> None:
    """Summarize a text, and mark the summary's likely hallucinations with BART-GBP."""
    from rich.console import Console

    import shroom_worker

    findings = Findings()
    with refusals_reported(as_json):
        text = decode(read_bytes(file), findings.about(file.name)).replace("\r\n", "\n")
        with Console(stderr=True).status("Summarizing"):
            summary = shroom_worker.summarize(
                text, model=model, device=device, precision=precision.value
            )
    cuts = [Problem(code="fallback", text=warning) for warning in summary.warnings]
    warnings = [problem.as_dict() for problem in (*findings.warnings, *cuts)]
    if as_json:
        print_json(
            {
                "summary": summary.text,
                "words": list(map(asdict, summary.words)),
                "warnings": warnings,
            }
        )
    else:
        print_problems("Warning", warnings)
        _print_marked(summary, threshold)


def _print_marked(summary: "Summary", threshold: float) -> None:
    """Print the summary with its likely hallucinations in colour and, for pipes, in brackets."""
    from rich.console import Console
    from rich.text import Text

    parts = [
        Text(f"[{printable(word.text)} {word.probability:.2f}]", "bold red")
        if word.probability > threshold
        else Text(printable(word.text))
        for word in summary.words
    ]
    Console(soft_wrap=True).print(Text(" ").join(parts))
