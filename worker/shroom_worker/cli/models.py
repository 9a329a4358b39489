"""Commands that train a baseline's model, and check the models on this machine's device."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from shroom_scoring.cli.options import TaskName
from shroom_scoring.cli.output import (
    AsJson,
    print_json,
    print_table,
    progress_bar,
    refusals_reported,
    writing,
)
from shroom_scoring.problems import printable
from shroom_worker.cli.options import Device, Precision, Precisions, assignments

if TYPE_CHECKING:
    from shroom_worker.diagnostics import Check


def train(
    name: Annotated[str, Argument(help="dae or tagger.")],
    data: Annotated[list[Path], Argument(help="Datasets, whose sources it learns from.")],
    output: Annotated[Path, Option(metavar="FOLDER", help="Where the model is written.")],
    exclude: Annotated[
        list[Path] | None,
        Option(metavar="DATA", help="A dataset to be scored, whose sources are left out."),
    ] = None,
    labels: Annotated[
        bool, Option("--labels", help="For tagger: learn from the data's own labels.")
    ] = False,
    reference: Annotated[
        bool, Option("--reference", help="For tagger: read a reference beside the source.")
    ] = False,
    encoder: Annotated[str, Option(help="The model to fine-tune: a hub name or a folder.")] = "",
    denoiser: Annotated[str, Option(help="For tagger: the masked language model.")] = "",
    examples: Annotated[
        int | None, Option(min=1, help="How many to learn from. By default, one for each sentence.")
    ] = None,
    epochs: Annotated[int, Option(min=1, help="How often to go through the examples.")] = 3,
    batch_size: Annotated[int, Option(min=1, help="The examples in each step.")] = 16,
    learning_rate: Annotated[float, Option(min=0, max=1, help="AdamW's highest rate.")] = 2e-5,
    tokens: Annotated[int, Option(min=32, help="The length of a sentence with its source.")] = 512,
    seed: Annotated[int, Option(min=0, max=2**32, help="Seeds the examples and the weights.")] = 0,
    task: TaskName = "",
    device: Device = "auto",
    precision: Precision = Precisions.auto,
    as_json: AsJson = False,
) -> None:
    """Make training data, and train dae or tagger on it. Run it again to resume."""
    from shroom_scoring.tasks import optional_task
    from shroom_worker.detectors.context import Machine
    from shroom_worker.detectors.registry import detector_named
    from shroom_worker.runs.offline import read_fit, read_inputs
    from shroom_worker.training.runs import TrainingChoices, train_baseline

    choices = TrainingChoices(
        encoder=encoder,
        denoiser=denoiser,
        uses_labels=labels,
        uses_reference=reference,
        examples=examples or 0,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        tokens=tokens,
        seed=seed,
    )
    machine = Machine(device, precision.value)
    with refusals_reported(as_json):
        detector, defined = detector_named(name), optional_task(task)
        splits = read_fit(data, defined) if labels else read_inputs(data, defined)
        excluded = read_inputs(exclude or (), defined)
        with writing(output):
            record = train_baseline(
                detector, splits, excluded, output, choices, machine, progress_bar
            )
    if as_json:
        print_json(asdict(record))
    else:
        print(
            f"Trained {name} on {record.examples:,} examples from {len(record.sources):,} sources."
        )
        print(f"Use it with: shroom baseline run {name} DATA --model {output} --output FILE")


def check(
    names: Annotated[list[str] | None, Argument(help="By default, all installed.")] = None,
    device: Device = "auto",
    precision: Precision = Precisions.auto,
    checkpoint: Annotated[
        str, Option(help="The model for baselines that need the checkpoint.")
    ] = "google/flan-t5-small",
    model: Annotated[
        list[str] | None,
        Option(metavar="BASELINE=MODEL", help="Another model for one baseline, or a trained one."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the baselines on a few built-in items, on the device and on the CPU, and compare."""
    from shroom_worker.detectors.context import Machine
    from shroom_worker.diagnostics import check_detector, checkable_detectors

    known = {detector.name: detector for detector in checkable_detectors()}
    models, machine = assignments(model), Machine(device, precision.value)
    if unknown := sorted({*(names or ()), *models} - known.keys()):
        raise BadParameter(f"{unknown[0]} is none of these baselines: {', '.join(known)}.")
    chosen = names or list(known)
    with refusals_reported(as_json):
        hardware = machine.hardware
        checks = [
            check_detector(known[name], models.get(name, ""), checkpoint, machine)
            for name in progress_bar(chosen, len(chosen), "Checking")
        ]
    if as_json:
        described = {"device": hardware.name, "precision": hardware.precision}
        print_json(described | {"baselines": [asdict(each) for each in checks]})
    else:
        print(f"{hardware.name} in {hardware.precision}, beside the CPU in fp32:")
        _print_checks(checks, hardware.precision)
    if any(each.status in ("differs", "failed") for each in checks):
        sys.exit(1)


def _print_checks(checks: "list[Check]", precision: str) -> None:
    def shown(value: float | None, style: str) -> str:
        return "" if value is None else format(value, style)

    headings = ["fp32 off by", f"{precision} off by", "items/s", "CPU items/s", "peak GB"]
    rows = [
        (
            each.name,
            each.status,
            shown(each.difference_in_fp32, ".1g"),
            shown(each.difference, ".1g"),
            shown(each.items_per_second, ",.1f"),
            shown(each.cpu_items_per_second, ",.1f"),
            shown(each.gigabytes, ".2f"),
        )
        for each in checks
    ]
    print_table(["baseline", "status", *headings], rows)
    for each in checks:
        if each.note:
            print(f"{each.name}: {printable(each.note)}")
