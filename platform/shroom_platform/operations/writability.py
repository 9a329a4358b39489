"""Finding out whether the site can store an upload, by writing a little."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import OperationalError, connection, transaction

PROBE_BYTES = 1024 * 1024
_KEY = "writability"


def try_writing() -> None:
    """Write to the data folder, the temporary folder and the database, and leave nothing there.

    It raises whatever error an upload would meet.
    """
    for folder in (settings.DATA_DIR, tempfile.gettempdir()):
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(PROBE_BYTES))
    table = connection.ops.quote_name(str(settings.CACHES["default"]["LOCATION"]))
    with _unless_busy(), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} VALUES (%s, '', CURRENT_TIMESTAMP)", [_KEY])
        cursor.execute(f"DELETE FROM {table} WHERE cache_key = %s", [_KEY])


@contextmanager
def _unless_busy() -> Iterator[None]:
    """Don't wait for SQLite's write lock. A database that is being written to is writable."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            yield
        except OperationalError as error:
            if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
