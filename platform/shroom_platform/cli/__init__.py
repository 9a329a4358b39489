"""The `shroom` command. Commands import what they need when they run, so each starts quickly."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from shroom_platform.cli import administration, operations, reports, server
from shroom_platform.cli.output import refusals_reported
from shroom_platform.common.storage import refusing_failed_writes
from shroom_scoring.cli import add_commands, prepare_process
from shroom_scoring.client.organizers import Site
from shroom_worker.cli import build_app

_ON_THE_SERVER = "On the server"


@contextmanager
def _local_site() -> Iterator[Site]:
    """Open this machine's site, for the organizers' commands that get no `--url`."""
    from shroom_platform.common.startup import open_database

    with refusing_failed_writes():
        open_database()
        from shroom_platform.cli.local import LocalSite, plans_as_replies

        with plans_as_replies():
            yield LocalSite()


app = build_app(epilog="Django's own commands work too, such as `shroom changepassword NAME`.")
app.info.context_settings = {"obj": _local_site}
add_commands(
    app,
    _ON_THE_SERVER,
    server.serve,
    server.web,
    server.worker,
    server.sweeper,
    reports.bundle,
    reports.archive,
    operations.backup,
    operations.restore,
    operations.doctor,
)
app.add_typer(administration.user, name="user", rich_help_panel=_ON_THE_SERVER)

_DJANGO_COMMANDS_WITHOUT_DATABASE = {
    "check",
    "diffsettings",
    "makemigrations",
    "migrate",
    "showmigrations",
}


def main() -> None:
    """Run one of our commands or, if the name isn't ours, Django's command of that name."""
    prepare_process()
    name = sys.argv[1] if len(sys.argv) > 1 else "-"
    ours = [each.name for each in app.registered_commands] + [g.name for g in app.registered_groups]
    try:
        may_be_djangos = name not in ours and name in _django_commands()
        if not (may_be_djangos and _run_django_command(name)):
            app(prog_name="shroom")
    except ModuleNotFoundError as error:
        if error.name not in ("fcntl", "resource"):
            raise
        sys.exit("Error: A site runs on Linux or macOS. On Windows, use WSL or Docker for it.")


def _django_commands() -> set[str]:
    """Return the names of Django's commands, so that a mistyped name sets up no site."""
    folder = Path(str(files("django")))
    patterns = ("core/management/commands/*.py", "contrib/*/management/commands/*.py")
    return {path.stem for pattern in patterns for path in folder.glob(pattern)}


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
