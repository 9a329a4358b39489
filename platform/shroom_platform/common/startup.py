"""Getting Django and its database ready for a command."""

import fcntl
import os
import sys

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from shroom_platform.common.storage import storage_problem
from shroom_scoring.problems import refusal
from shroom_worker.transport.environment import set_up_logging


def set_up_django() -> None:
    """Load the settings and apps, and set up logging, without touching the database."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "shroom_platform.settings"
    set_up_logging()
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
    folder = os.open(settings.DATA_DIR, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # so that processes that start together migrate once
        _migrate(upgrade)
    finally:
        os.close(folder)


def _migrate(upgrade: bool) -> None:
    try:
        executor = MigrationExecutor(connection)
    except DatabaseError as error:
        if storage_problem(error):
            raise
        text = f"Can't reach the database: {' '.join(str(error).split())}"
        raise refusal("database", text) from None
    if executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys():
        raise refusal("database", "The database is from a later release. Install that one.")
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if not executor.loader.applied_migrations:
        print(f"Creating the database {connection.settings_dict['NAME']}", file=sys.stderr)
    elif not upgrade:
        text = "The database is from an earlier release. Back it up, then run `shroom migrate`."
        raise refusal("database", text)
    call_command("migrate", verbosity=0, interactive=False)
