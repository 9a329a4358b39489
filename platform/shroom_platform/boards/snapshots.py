"""The rows of a board as they were when it was published."""

from datetime import datetime

from shroom_platform.boards.models import OVERALL, Snapshot
from shroom_platform.boards.ranking import Row
from shroom_platform.datasets.boards import Board
from shroom_scoring.metrics import Metric

_METRIC_FIELDS = ("name", "title", "description", "version", "higher_is_better", "missing")


def stored_row(row: Row) -> dict[str, object]:
    """Return the row as a snapshot stores it in JSON."""
    return row._asdict() | {"received_at": row.received_at.isoformat()}


def stored_metric(metric: Metric) -> dict[str, object]:
    """Return the metric's definition as a snapshot stores it in JSON."""
    return {name: getattr(metric, name) for name in _METRIC_FIELDS}


def metrics_of(snapshot: Snapshot) -> list[Metric]:
    """Return the metrics that the board had when the snapshot was taken."""
    return [Metric(**stored) for stored in snapshot.metrics]


def published_rankings(board: Board) -> list[str]:
    """Return the rankings of the board's latest publication, or none if it has had none."""
    snapshots = board.phase.snapshots.filter(split=board.split)
    overall = snapshots.filter(metric=OVERALL).order_by("-pk").values("published_at")[:1]
    latest = snapshots.filter(published_at=overall).order_by("pk")
    return list(dict.fromkeys(latest.values_list("metric", flat=True)))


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
