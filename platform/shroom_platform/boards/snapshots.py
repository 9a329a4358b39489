"""The rows of a board as they were when it was published."""

from datetime import datetime

from shroom_platform.boards.models import Snapshot
from shroom_platform.boards.ranking import Row
from shroom_platform.datasets.boards import Board


def stored_row(row: Row) -> dict[str, object]:
    """Return the row as a snapshot stores it in JSON."""
    return row._asdict() | {"received_at": row.received_at.isoformat()}


def snapshot_of(board: Board, metric: str) -> Snapshot | None:
    """Return the latest snapshot of the board's ranking by this metric, if it has one."""
    snapshots = board.phase.snapshots.filter(split=board.split, metric=metric)
    return snapshots.select_related("version").order_by("pk").last()


def rows_of(snapshot: Snapshot) -> list[Row]:
    """Read a snapshot's rows back from their JSON."""
    return [
        Row(**row | {"received_at": datetime.fromisoformat(row["received_at"])})
        for row in snapshot.rows
    ]
