"""Statistics for the databases' query planners, which a young site in a rush lacks.

Without them, a planner finds a team's entries by reading all of a phase's. SQLite gets fixed
figures. PostgreSQL measures its own, but up to a minute late.
"""

from typing import Any

from django.apps import AppConfig
from django.db import connection

_ROWS, _ROWS_FOR_EACH_VALUE = 1_000_000, 200_000
_HAVE_FEW_VALUES = {
    "submissions_submission": ("competition_id",),
    "submissions_entry": ("phase_id", "split_id", "checked_against_id"),
    "submissions_score": ("version_id",),
    "boards_standing": ("version_id",),
}
_ADVICE = """
    INSERT INTO sqlite_stat1 SELECT %s, list.name, %s
    FROM pragma_index_list(%s) AS list, pragma_index_info(list.name) AS info
    GROUP BY list.name HAVING group_concat(info.name) = %s
"""


def advise_sqlite(sender: AppConfig, **_: Any) -> None:
    """Write the fixed statistics after each migration, since rebuilding a table drops them."""
    if connection.vendor != "sqlite" or sender.label != "submissions":
        return
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_schema")  # makes the table of statistics
        for table, columns in _HAVE_FEW_VALUES.items():
            cursor.execute("DELETE FROM sqlite_stat1 WHERE tbl = %s", [table])
            for column in columns:
                cursor.execute(_ADVICE, [table, f"{_ROWS} {_ROWS_FOR_EACH_VALUE}", table, column])
        cursor.execute("ANALYZE sqlite_schema")  # makes the planner reload the statistics


_DOUBLED = """
    SELECT relid::regclass::text FROM pg_stat_user_tables JOIN pg_class ON oid = relid
    WHERE n_live_tup BETWEEN 2 * greatest(reltuples, 10) AND 100000 AND n_mod_since_analyze > 0
        AND pg_class.relname = ANY(%s) AND pg_table_is_visible(oid)
"""


def advise_postgresql() -> None:
    """Measure each small table that has doubled since PostgreSQL last did."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_DOUBLED, [connection.introspection.django_table_names()])
            for [table] in cursor.fetchall():
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")
