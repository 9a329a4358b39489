"""Options that several of the commands that run models take."""

from enum import StrEnum
from typing import Annotated

from typer import Option


class Precisions(StrEnum):
    auto = "auto"
    fp32 = "fp32"
    bf16 = "bf16"


Device = Annotated[str, Option(help="Where models run: auto, cpu, mps, cuda or cuda:N.")]
Precision = Annotated[Precisions, Option(help="auto is bf16 where the hardware is fast at it.")]


def assignments(given: list[str] | None) -> dict[str, str]:
    """Return the values of an option that may be given several times, by their names."""
    parts = (assignment.partition("=") for assignment in given or ())
    return {name: value for name, _, value in parts}
