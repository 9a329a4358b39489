"""The `shroom` command. Commands import what they need when they run, so each starts quickly."""

import sys

from shroom_platform.cli import administration, baselines, imports, operations, reports, server
from shroom_platform.cli.output import refusals_reported
from shroom_scoring.cli import OFFLINE, add_commands, build_app, prepare_process

_ON_THE_SERVER = "On the server"

app = build_app(
    "shroom-platform",
    epilog="Django's own commands work too, such as `shroom changepassword NAME`.",
)
add_commands(app, OFFLINE, baselines.summarize)
app.add_typer(baselines.baseline, name="baseline", rich_help_panel=OFFLINE)
add_commands(
    app,
    _ON_THE_SERVER,
    server.serve,
    server.web,
    server.worker,
    server.sweeper,
    imports.import_,
    administration.apply,
    administration.export,
    reports.report,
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
