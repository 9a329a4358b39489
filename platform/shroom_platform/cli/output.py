"""What the platform's commands print, beyond what they share with the participants' commands."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from shroom_platform.common.storage import refusing_failed_writes
from shroom_scoring.cli import output
from shroom_scoring.problems import printable

T = TypeVar("T")


@contextmanager
def refusals_reported(as_json: bool) -> Iterator[None]:
    """Print a refusal's problems, or that storage is full or read-only, and exit with status 1."""
    with output.refusals_reported(as_json), refusing_failed_writes():
        yield


def progress_bar(steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    """Pass the steps through, while showing a progress bar if standard error is a terminal."""
    console = Console(stderr=True)
    text = printable(description).replace("[", r"\[")
    return track(
        steps, text, total, console=console, transient=True, disable=not console.is_terminal
    )
