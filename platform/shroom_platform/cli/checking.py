"""The command that checks whether the baselines work on this machine's device."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from shroom_platform.cli.options import Device, Precision, Precisions, assignments
from shroom_platform.cli.output import progress_bar, refusals_reported
from shroom_scoring.cli.output import AsJson, print_json, print_table
from shroom_scoring.problems import printable

if TYPE_CHECKING:
    from shroom_worker.diagnostics import Check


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
