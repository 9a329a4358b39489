"""Filling the database from rows that were kept, which is far quicker than making them again."""

import functools

from django.db import connection, transaction


def _all_rows():
    with connection.cursor() as cursor:
        tables = connection.introspection.django_table_names(only_existing=True)
        return {
            table: cursor.execute(f'SELECT * FROM "{table}"').fetchall()
            for table in tables
            if not table.startswith(("auth_permission", "django_content_type"))
        }


def made_once(make):
    """Decorate a function that only writes rows, so that later tests get a copy of those rows.

    It runs as usual on PostgreSQL, and on a database that isn't empty.
    """
    kept = {}

    @functools.wraps(make)
    def make_or_copy():
        if connection.vendor != "sqlite" or any(_all_rows().values()):
            make()
        elif not kept:
            make()
            kept.update((table, rows) for table, rows in _all_rows().items() if rows)
        else:
            _insert(kept)

    return make_or_copy


@transaction.atomic
def _insert(tables):
    with connection.cursor() as cursor:
        for table, rows in tables.items():
            places = ", ".join(["%s"] * len(rows[0]))
            cursor.executemany(f'INSERT INTO "{table}" VALUES ({places})', rows)
