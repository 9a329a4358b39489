"""Getting Django and its database ready for a command."""

import fcntl
import os
import sys

import django
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection

from shroom_scoring.problems import refusal


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "shroom_platform.settings"
    try:
        django.setup()
    except OSError as error:
        text = (
            f"Can't use {error.filename}: {error.strerror}. Set SHROOM_DATA_DIR to another folder."
        )
        raise refusal("data-dir", text) from None


def open_database(*, upgrade: bool = False) -> None:
    """Create the database if it is new. An older one is migrated only if `upgrade` is set."""
    set_up_django()
    from django.db.migrations.executor import MigrationExecutor

    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            text = f"Can't reach the database: {' '.join(str(error).split())}"
            raise refusal("database", text) from None
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if not executor.loader.applied_migrations:
            print(f"Creating the database {connection.settings_dict['NAME']}", file=sys.stderr)
        elif not upgrade:
            text = "The database is from an earlier release. Back it up, then run `shroom migrate`."
            raise refusal("database", text)
        call_command("migrate", verbosity=0, interactive=False)
