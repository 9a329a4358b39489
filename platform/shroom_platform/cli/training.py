"""The command that trains a baseline on this machine."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shroom_platform.cli.options import Device, Precision, Precisions
from shroom_platform.cli.output import progress_bar, refusals_reported
from shroom_scoring.cli.options import TaskName
from shroom_scoring.cli.output import AsJson, print_json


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
    epochs: Annotated[int, Option(min=1)] = 3,
    batch_size: Annotated[int, Option(min=1)] = 16,
    learning_rate: Annotated[float, Option(min=0, max=1)] = 2e-5,
    tokens: Annotated[int, Option(min=32, help="The length of a sentence with its source.")] = 512,
    seed: Annotated[int, Option(min=0, max=2**32)] = 0,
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
        record = train_baseline(detector, splits, excluded, output, choices, machine, progress_bar)
    if as_json:
        print_json(asdict(record))
    else:
        print(
            f"Trained {name} on {record.examples:,} examples from {len(record.sources):,} sources."
        )
        print(f"Use it with: shroom baseline run {name} DATA --model {output} --output FILE")
