"""Copying every table to an archive, and from there into either database.

The archive is a zip whose comment is the SHA-256 of all that comes before it.

An archive names the migrations that its tables had. Restoring builds just that schema, fills it,
and then migrates, so that a backup opens in every later release.
"""

import hashlib
import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from shroom_platform.common.storage import storage_problem
from shroom_platform.operations.tables import dump_table, load_table
from shroom_scoring.problems import listing, refusal

_CHECKSUM_PREFIX = b"shroom-backup sha256:"
_CHECKSUM_DIGITS = 64


def _digest(file: IO[bytes]) -> bytes:
    """Return the SHA-256 of the file, leaving out the place at its end that holds the checksum."""
    left, digest = file.seek(0, os.SEEK_END) - _CHECKSUM_DIGITS, hashlib.sha256()
    file.seek(0)
    while left > 0 and (block := file.read(min(left, 2**20))):
        digest.update(block)
        left -= len(block)
    return digest.hexdigest().encode()


@contextmanager
def writing(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield a new archive to fill. It appears whole or not at all, readable only by its owner."""
    if path.exists():
        raise refusal("exists", "It exists, and a backup replaces nothing.", file=str(path))
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".unfinished-") as draft:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.comment = _CHECKSUM_PREFIX + b"0" * _CHECKSUM_DIGITS
                yield archive
            draft.write(_digest(draft))
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(path)
            Path(draft.name).touch()  # the temporary file's context expects a file to remove
    except OSError as error:
        raise refusal("unwritable", f"{error.strerror}.", file=str(path)) from None


@contextmanager
def reading(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield the archive for reading, once its checksum has been verified."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise refusal("unreadable", f"{error.strerror}.", file=str(path)) from None
    with file:
        expected = _CHECKSUM_PREFIX + _digest(file)
        file.seek(max(file.seek(0, os.SEEK_END) - len(expected), 0))
        if (found := file.read()) != expected:
            cause = (
                "Its checksum is wrong"
                if found.startswith(_CHECKSUM_PREFIX)
                else "It has no checksum"
            )
            text = f"{cause}: it is damaged, cut short, or not a backup. Nothing was changed."
            raise refusal("damaged", text, file=str(path))
        with zipfile.ZipFile(file) as archive:
            yield archive


FORMAT = 2
"""In format 1, large binary values are in their rows, like small ones."""
MANIFEST = "manifest.json"

_TRANSIENT = {"django_session", "shroom_cache", "baselines_worker", "analysis_study"}
"""Tables that mean nothing on another site, or a day later."""
_BUILT_IN = {"django_migrations", "django_content_type", "auth_permission"}
"""Tables that a new database has rows in."""

Node = tuple[str, str]
"""A migration, as its app's label and its name."""
Tables = dict[str, type[models.Model]]


def _tables(loader: MigrationLoader, applied: list[Node]) -> Tables:
    """Return the models to copy, by table name, as they are after the applied migrations."""
    if unknown := [".".join(node) for node in applied if node not in loader.graph.nodes]:
        raise refusal(
            "too-new", f"It is from a later release ({listing(unknown, 3)}). Upgrade first."
        )
    found = loader.project_state(applied).apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in found if m._meta.db_table not in _TRANSIENT}


@contextmanager
def _consistent_read() -> Iterator[None]:
    """Read the database as it is now, while the site goes on writing."""
    is_sqlite = connection.vendor == "sqlite"
    if is_sqlite:
        _connect_to_sqlite()
        setattr(connection, "transaction_mode", "DEFERRED")  # noqa: B010
    with transaction.atomic(), connection.cursor() as cursor:
        if not is_sqlite:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def _connect_to_sqlite() -> None:
    """Connect to the database, even if its folder is read-only or full.

    SQLite usually writes an index of its log beside the database. Where that fails, no site can
    be running, so it is safe to keep the index in memory and to take no locks.
    """
    path = Path(connection.settings_dict["NAME"]).resolve()
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        if not storage_problem(error):
            raise
        has_log = Path(f"{path}-wal").exists()
        options = "mode=ro&vfs=unix-none" if has_log else "mode=ro&immutable=1"
        connection.settings_dict["NAME"] = f"{path.as_uri()}?{options}"
        connection.settings_dict["OPTIONS"] = {"init_command": "PRAGMA locking_mode=EXCLUSIVE"}
        connection.ensure_connection()


def back_up(path: Path) -> dict[str, int]:
    """Write every table to a new archive, and return the number of rows in each."""
    with _consistent_read():
        loader = MigrationLoader(connection)
        if not (applied := sorted(loader.applied_migrations)):
            text = "There is no site to back up. Check SHROOM_DATA_DIR and DATABASE_URL."
            raise refusal("database", text)
        with writing(path) as zipped:
            tables = {name: dump_table(zipped, m) for name, m in _tables(loader, applied).items()}
            manifest = {
                "format": FORMAT,
                "release": version("shroom-platform"),
                "taken_at": timezone.now().isoformat(),
                "migrations": applied,
                "tables": tables,
            }
            zipped.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return {name: table["rows"] for name, table in tables.items()}


def restore(path: Path) -> dict[str, int]:
    """Fill an empty database from an archive, and return the number of rows in each table.

    It is one transaction, so that a refusal or a crash leaves the database as it was.
    """
    with reading(path) as zipped:
        manifest = json.loads(zipped.read(MANIFEST))
        if manifest["format"] > FORMAT:
            raise refusal("too-new", f"It is from release {manifest['release']}. Upgrade first.")
        applied = [(app, name) for app, name in manifest["migrations"]]
        tables = _tables(MigrationLoader(None), applied)
        # SQLite can change tables in a transaction only if its checks were off beforehand.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _clear_empty_target()
            executor = MigrationExecutor(connection)
            newest = executor.loader.graph.leaf_nodes()
            steps = [
                (migration, backwards)
                for migration, backwards in executor.migration_plan(newest)
                if (migration.app_label, migration.name) in applied
            ]
            executor.migrate(applied, steps)
            connection.check_constraints()  # also defers those that a migration left immediate
            for name, table in manifest["tables"].items():
                load_table(zipped, tables[name], table["columns"])
            connection.check_constraints()
            with connection.cursor() as cursor:
                for statement in connection.ops.sequence_reset_sql(no_style(), [*tables.values()]):
                    cursor.execute(statement)
            MigrationExecutor(connection, _run_pending_checks).migrate(newest)
            call_command("migrate", verbosity=0, interactive=False)  # for what follows migrations
    return {name: table["rows"] for name, table in manifest["tables"].items()}


def _run_pending_checks(step: str, *_: object) -> None:
    """Run a migration's deferred checks, as PostgreSQL alters no table that has any pending."""
    if step == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()


def _clear_empty_target() -> None:
    """Drop the database's tables, or refuse if it holds any data or another program's tables.

    Starting the site creates empty tables, perhaps in a later form than the backup's.
    """
    loader = MigrationLoader(connection)
    ours = {*_tables(loader, sorted(loader.applied_migrations)), *_TRANSIENT, *_BUILT_IN}
    present, quoted = set(connection.introspection.table_names()), connection.ops.quote_name
    present.discard("sqlite_stat1")
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and present:
            cursor.execute(f"LOCK TABLE {', '.join(map(quoted, sorted(present)))}")
        for name in sorted(present - _TRANSIENT - _BUILT_IN):
            cursor.execute(f"SELECT 1 FROM {quoted(name)} LIMIT 1")
            if cursor.fetchone() or name not in ours:
                target = connection.settings_dict["NAME"]
                text = f"The database {target} isn't empty (see its table {name}). Use a new one."
                raise refusal("not-empty", f"{text} Nothing was changed.")
        for name in present:
            cursor.execute(connection.SchemaEditorClass.sql_delete_table % {"table": quoted(name)})
