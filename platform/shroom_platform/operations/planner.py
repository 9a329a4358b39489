"""Fixed statistics for SQLite's query planner.

Without them, it takes every index to be selective, and finds a team's entries by reading all of a
phase's. Measured ones would be stale just when it matters, in the rush of a young site.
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
