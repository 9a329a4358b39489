"""What commands print. Results go to standard output, and all else to standard error.

`rich` is slow to import, so the functions that need it import it.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from shroom_scoring import Refused
from shroom_scoring.numbers import format_interval, format_metric
from shroom_scoring.problems import printable, refusal

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ProblemData = Mapping[str, Any]
T = TypeVar("T")


@contextmanager
def refusals_reported(as_json: bool) -> Iterator[None]:
    """Print a refusal's problems and exit with status 1."""
    try:
        yield
    except Refused as refused:
        problems = [problem.as_dict() for problem in refused.problems]
        if as_json:
            print_json({"problems": problems})
        else:
            print_problems("Error", problems)
        sys.exit(1)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Refuse, with the system's reason, if the file or folder can't be written."""
    try:
        yield
    except OSError as error:
        raise refusal("output", f"Can't write {path}: {error.strerror or error}.") from None


def progress_bar(steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    """Pass the steps through, while showing a progress bar if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    text = printable(description).replace("[", r"\[")
    return track(
        steps, text, total, console=console, transient=True, disable=not console.is_terminal
    )


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_paths(paths: Sequence[Path], as_json: bool) -> None:
    """Print the files that a command has written."""
    if as_json:
        print_json({"files": [str(path) for path in paths]})
    else:
        print("\n".join(map(str, paths)) or "There is nothing to download.")


def print_problems(severity: str, problems: Iterable[ProblemData]) -> None:
    for problem in problems:
        print(f"{severity}: {printable(problem['message'])}", file=sys.stderr)


def describe_part(part: str) -> str:
    return "the whole split" if part == "whole" else f"the {part} part"


def print_metrics(
    metrics: Mapping[str, float | None],
    indent: str = "",
    intervals: Mapping[str, Sequence[float] | None] | None = None,
) -> None:
    width = max([10, *map(len, metrics)])
    for name, value in metrics.items():
        interval = format_interval((intervals or {}).get(name))
        note = f"  95% interval {interval}" if interval else ""
        print(f"{indent}{name:<{width}} {format_metric(value)}{note}")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    # Users' text is never markup, and a pipe has no width to cut it to.
    width = None if sys.stdout.isatty() else 1000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
