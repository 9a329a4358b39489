"""The rows of a board as they were when it was published."""

from datetime import datetime

from shroom_platform.boards.models import Snapshot
from shroom_platform.boards.ranking import Row
from shroom_platform.datasets.boards import Board


def _frozen(row: Row) -> dict[str, object]:
    return row._asdict() | {"received_at": row.received_at.isoformat()}


def snapshot_of(board: Board, metric: str) -> Snapshot | None:
    snapshots = board.phase.snapshots.filter(split=board.split, metric=metric)
    return snapshots.select_related("version").order_by("pk").last()


def rows_of(snapshot: Snapshot) -> list[Row]:
    return [
        Row(**row | {"received_at": datetime.fromisoformat(row["received_at"])})
        for row in snapshot.rows
    ]
