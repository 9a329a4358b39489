"""The `shroom` command. Commands import what they need when they run, so each starts quickly."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from shroom_platform.cli import (
    administration,
    baselines,
    comparing,
    importing,
    offline,
    operations,
    remote,
    reporting,
    running,
    stats,
    submissions,
)
from shroom_platform.cli.output import refusals_reported

app = typer.Typer(
    name="shroom",
    help="Run, or take part in, a shared task on hallucination detection.",
    epilog="Django's own commands work too, such as `shroom changepassword NAME`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version  # deferred, as it slows every command's start

        print(f"shroom {version('shroom-platform')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _add_commands(panel: str, *commands: Callable[..., None]) -> None:
    """Register functions as commands, under one heading of the help."""
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)


_add_commands(
    "On your own machine",
    offline.score,
    offline.validate,
    comparing.compare,
    stats.stats,
    baselines.summarize,
)
app.add_typer(baselines.baseline, name="baseline", rich_help_panel="On your own machine")
_add_commands(
    "With a server",
    remote.login,
    remote.competitions,
    remote.download,
    submissions.submit,
    submissions.quota,
    remote.leaderboard,
)
app.add_typer(submissions.submissions, name="submissions", rich_help_panel="With a server")
_add_commands("On the server", running.serve, running.web, running.worker, running.sweeper)
_add_commands(
    "On the server",
    importing.import_,
    administration.apply,
    administration.export,
    reporting.report,
    reporting.bundle,
    reporting.archive,
)
_add_commands("On the server", operations.backup, operations.restore, operations.doctor)
app.add_typer(administration.user, name="user", rich_help_panel="On the server")

_DJANGO_COMMANDS_WITHOUT_DATABASE = {
    "check",
    "diffsettings",
    "makemigrations",
    "migrate",
    "showmigrations",
}


def main() -> None:
    """Run one of our commands or, if the name isn't ours, Django's command of that name."""
    # Imports and parsed files make many objects and little garbage, so Python's usual search for
    # it, every 700 objects and again at the exit, would be a quarter of a command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that lacks a character is no fault
        sys.stdout.reconfigure(errors="backslashreplace")
    name = sys.argv[1] if len(sys.argv) > 1 else "-"
    ours = [each.name for each in app.registered_commands] + [g.name for g in app.registered_groups]
    if name.startswith("-") or name in ours or not _run_django_command(name):
        app(prog_name="shroom")


def _run_django_command(name: str) -> bool:
    """Run Django's command of this name, and return whether there is one."""
    from django.core.management import execute_from_command_line, get_commands

    from shroom_platform.common.startup import open_database, set_up_django

    with refusals_reported(as_json=False):
        set_up_django()
        if name not in get_commands():
            return False
        if name not in _DJANGO_COMMANDS_WITHOUT_DATABASE:
            open_database()
    execute_from_command_line(["shroom", *sys.argv[1:]])
    return True
