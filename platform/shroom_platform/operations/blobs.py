"""Reading and writing one large binary value in blocks, so that it is never in memory whole."""

from binascii import hexlify
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from django.db import connection, models

BLOCK_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Blob:
    """The value of a binary field in one row. Use it inside a transaction."""

    field: "models.Field[Any, Any]"
    pk: Any
    size: int

    def read_into(self, file: IO[bytes]) -> None:
        if connection.vendor == "sqlite":
            with self._opened_in_sqlite(readonly=True) as blob:
                file.writelines(_blocks_of(blob))
        else:
            select = "SELECT substr({column}, %s, %s) FROM {table}"
            for start in range(1, self.size + 1, BLOCK_BYTES):
                file.write(self._in_row(select, start, BLOCK_BYTES))

    def fill_from(self, file: IO[bytes]) -> None:
        """Store the file's content as the value."""
        if connection.vendor == "sqlite":
            self._in_row("UPDATE {table} SET {column} = zeroblob(%s)", self.size)
            with self._opened_in_sqlite(readonly=False) as blob:
                for block in _blocks_of(file):
                    blob.write(block)
        else:
            with _copied_to_postgresql(file):
                self._in_row("UPDATE {table} SET {column} = (SELECT value FROM incoming_blob)")

    def _in_row(self, statement: str, *values: Any) -> Any:
        """Run a statement on the value's row, and return what it selects, if anything."""
        meta, quoted = self.field.model._meta, connection.ops.quote_name
        names = {"table": quoted(meta.db_table), "column": quoted(str(self.field.column))}
        where = f"WHERE {quoted(str(meta.pk.column))} = %s"
        with connection.cursor() as cursor:
            cursor.execute(f"{statement.format(**names)} {where}", [*values, self.pk])
            return cursor.fetchone()[0] if cursor.description else None

    @contextmanager
    def _opened_in_sqlite(self, *, readonly: bool) -> Iterator[Any]:
        table, row = self.field.model._meta.db_table, self._in_row("SELECT rowid FROM {table}")
        sqlite, column = connection.connection, self.field.column
        with (
            connection.wrap_database_errors,
            sqlite.blobopen(table, column, row, readonly=readonly) as blob,
        ):
            yield blob


@contextmanager
def _copied_to_postgresql(file: IO[bytes]) -> Iterator[None]:
    """Keep the file in the temporary table `incoming_blob`. Only COPY takes a value in parts."""
    with connection.wrap_database_errors, connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE IF NOT EXISTS incoming_blob (value bytea)")
        with cursor.copy("COPY incoming_blob FROM STDIN") as copy:
            copy.write(rb"\\x")
            for block in _blocks_of(file):
                copy.write(hexlify(block))
            copy.write(b"\n")
        yield
        cursor.execute("TRUNCATE incoming_blob")


def _blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, BLOCK_BYTES), b"")
