"""The library's part of the `shroom` command. The worker and the platform add their own."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from shroom_scoring.cli import predictions

OFFLINE = "On your own machine"
ONLINE = "With a server"
ORGANIZING = "For organizers"
_ON_PREDICTIONS = (predictions.score, predictions.validate, predictions.compare)


def exit_after_offline_command() -> None:
    """Run the command and exit, if it only reads predictions. It then imports no other command."""
    if sys.argv[1:2] in ([command.__name__] for command in _ON_PREDICTIONS):
        prepare_process()
        app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
        add_commands(app, OFFLINE, *_ON_PREDICTIONS)
        app(prog_name="shroom")


def build_app(distribution: str, epilog: str = "") -> typer.Typer:
    """Return an app with the library's commands. `--version` reports the distribution's."""
    from shroom_scoring.cli import competitions, datasets, leaderboards, organizers, submissions

    app = typer.Typer(
        name="shroom",
        help="Run, or take part in, a shared task on hallucination detection.",
        epilog=epilog,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version  # deferred, as it slows every command's start

            print(f"shroom {version(distribution)}")
            raise typer.Exit

    @app.callback()
    def options(
        version: Annotated[
            bool, typer.Option("--version", callback=print_version, help="Print the version.")
        ] = False,
    ) -> None:
        pass

    add_commands(app, OFFLINE, *_ON_PREDICTIONS, datasets.stats)
    add_commands(
        app,
        ONLINE,
        competitions.login,
        competitions.competitions,
        competitions.download,
        submissions.submit,
        submissions.quota,
        leaderboards.leaderboard,
    )
    app.add_typer(submissions.submissions, name="submissions", rich_help_panel=ONLINE)
    add_commands(
        app,
        ORGANIZING,
        organizers.import_,
        organizers.apply,
        organizers.export,
        organizers.approve,
        organizers.publish,
        organizers.report,
    )
    return app


def add_commands(app: typer.Typer, panel: str, *commands: Callable[..., None]) -> None:
    """Register functions as commands, under one heading of the help."""
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)


def prepare_process() -> None:
    """Set up memory and standard output, before any command runs."""
    # Imports and parsed files make many objects and little garbage, so Python's usual search for
    # it, every 700 objects and again at the exit, would be a quarter of a command's time.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    atexit.register(gc.freeze)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own keeps freed memory
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that lacks a character is no fault
        sys.stdout.reconfigure(errors="backslashreplace")
