"""Copying one table to a backup and back, in memory that doesn't grow with the data.

A large binary value is read and written in blocks, so that it is never in memory whole.

A table is a member of JSON Lines. A large binary value is a member of its own, which is named for
its table, row and column, and its place in the row holds `{"member": NAME}`.
"""

import base64
import json
from binascii import hexlify
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

from django.db import connection, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.functions import Length
from django.db.models.lookups import LessThanOrEqual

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


LARGEST_INLINE_BYTES = 512 * 1024
ROWS_READ_AT_ONCE = 32
BYTES_INSERTED_AT_ONCE = 1024 * 1024

Table = type[models.Model]
Blobs = dict[str, Blob]
"""Large values, by the names of their members."""


def _fields(model: Table) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.local_concrete_fields}


def _member(model: Table) -> str:
    return f"tables/{model._meta.db_table}.jsonl"


def dump_table(zipped: ZipFile, model: Table) -> dict[str, Any]:
    """Write a table to the archive, and return its entry in the manifest."""
    blobs: Blobs = {}
    count = 0
    with zipped.open(_member(model), "w", force_zip64=True) as member:
        for row in _rows(model, blobs):
            member.write(json.dumps(row, default=_as_text).encode() + b"\n")
            count += 1
    for name, blob in blobs.items():
        # These aren't compressed again, as the database holds them compressed.
        with zipped.open(ZipInfo(name), "w") as member:
            blob.read_into(member)
    return {"columns": list(_fields(model)), "rows": count}


def _rows(model: Table, blobs: Blobs) -> Iterator[list[Any]]:
    """Yield the table's rows. Their large values aren't read, but added to `blobs`."""
    fields = list(_fields(model).values())
    binary = [field for field in fields if isinstance(field, models.BinaryField)]
    values = [_if_small(field) if field in binary else field.attname for field in fields]
    sizes = [Length(field.attname) for field in binary]
    query = model._base_manager.order_by("pk").values_list(*values, *sizes)
    for found in query.iterator(ROWS_READ_AT_ONCE):
        row = list(found[: len(fields)])
        for field, size in zip(binary, found[len(fields) :], strict=True):
            if size and size > LARGEST_INLINE_BYTES:
                pk = row[fields.index(model._meta.pk)]
                name = f"values/{model._meta.db_table}/{pk}.{field.attname}"
                blobs[name], row[fields.index(field)] = Blob(field, pk, size), {"member": name}
        yield row


def _if_small(field: Any) -> models.Case:
    """Build the expression that gives a binary field's value, or NULL if it is large."""
    is_small = LessThanOrEqual(Length(field.attname), LARGEST_INLINE_BYTES)
    return models.Case(models.When(is_small, then=field.attname))


def _as_text(value: datetime | bytes | memoryview) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return base64.b64encode(value).decode()


def load_table(zipped: ZipFile, model: Table, columns: list[str]) -> None:
    """Insert a table's rows. It uses plain SQL, as the ORM would stamp them with today's time."""
    fields, database = [_fields(model)[column] for column in columns], transaction.get_connection()
    quoted = connection.ops.quote_name
    table, names = quoted(model._meta.db_table), ", ".join(quoted(f.column) for f in fields)
    insert = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    blobs: Blobs = {}

    def decode(line: bytes) -> list[Any]:
        row = dict(zip(fields, json.loads(line), strict=True))
        for field, value in row.items():
            if isinstance(field, models.BinaryField) and isinstance(value, dict):
                size = zipped.getinfo(value["member"]).file_size
                blobs[value["member"]], row[field] = Blob(field, row[model._meta.pk], size), b""
        return [_for_database(field, value, database) for field, value in row.items()]

    with zipped.open(_member(model)) as member, connection.cursor() as cursor:
        while lines := member.readlines(BYTES_INSERTED_AT_ONCE):
            cursor.executemany(insert, list(map(decode, lines)))
    for name, blob in blobs.items():
        with zipped.open(name) as member:
            blob.fill_from(member)


def _for_database(field: Any, value: Any, database: BaseDatabaseWrapper) -> Any:
    """Turn a field's JSON value into the value that the database takes."""
    if value is not None and not isinstance(field, models.JSONField):
        value = field.to_python(value)  # decodes times and base64
    return field.get_db_prep_save(value, database)
