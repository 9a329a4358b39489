"""Reading every stored value of a site, in one form for SQLite and PostgreSQL."""

import json
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime

import psycopg

TEMPORARY_TABLES = ("django_session", "shroom_cache", "baselines_worker")
"""Their rows mean nothing a day later, and a backup leaves them out."""


def primary_keys(path):
    """Return the name of the primary key of each table that holds users' data."""
    query = """
        SELECT tables.name, columns.name
        FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND columns.pk
    """
    with closing(sqlite3.connect(path)) as connection:
        found = connection.execute(query).fetchall()
    ignored = (*TEMPORARY_TABLES, "django_migrations")
    return {table: key for table, key in found if table not in ignored}


def read_sqlite(path, keys):
    with closing(sqlite3.connect(path)) as connection:
        return _read_tables(connection, keys)


def read_postgresql(url, keys):
    with psycopg.connect(url) as connection:
        return _read_tables(connection, keys)


def forget_scores(path):
    """Make each finished score wait for a worker again, with nothing left of its result."""
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        connection.execute("DELETE FROM analysis_resamples")
        connection.execute("""
            UPDATE submissions_score
            SET state = 'waiting', due_at = queued_at, metrics = NULL, intervals = NULL,
                signature = ''
            WHERE state = 'done'
        """)


def _read_tables(connection, keys):
    """Return each table's column names, and its rows by primary key."""
    tables = {}
    for table, key in keys.items():
        cursor = connection.execute(f'SELECT * FROM "{table}"')
        columns = [column[0] for column in cursor.description]
        rows = [dict(zip(columns, map(_comparable, row), strict=True)) for row in cursor]
        tables[table] = {"columns": dict.fromkeys(columns), "rows": {row[key]: row for row in rows}}
    return tables


def _comparable(value):
    """SQLite returns times and JSON as text, and PostgreSQL as objects."""
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None))
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(value)
    return value
