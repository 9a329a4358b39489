"""Taking snapshots that hold all they show, so that no later change alters published results."""

from datetime import datetime

from shroom_platform.boards.models import Snapshot
from shroom_platform.boards.snapshots import stored_metric, stored_row
from shroom_platform.boards.uncertainty import uncertainty_of
from shroom_platform.boards.view import BoardView, snapshot_view, whole_board
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board


def take_snapshot(board: Board, metric: str, published_at: datetime) -> None:
    """Store one of the board's rankings as it stands now."""
    view = whole_board(board, metric, live=True)
    snapshot = Snapshot(
        phase=board.phase,
        split=board.split,
        version=view.version,
        metric=metric,
        ranked_by=view.order,
        rows=[stored_row(row) for row in view.rows],
        published_at=published_at,
    )
    _save_whole(snapshot, view)


def complete_old_snapshots(competition: Competition) -> None:
    """Give the snapshots of release 0.1.0 their own copy of their metrics and uncertainty.

    They read those from the competition and its scores, so call this before either changes.
    """
    incomplete = Snapshot.objects.filter(phase__competition=competition, metrics__isnull=True)
    for snapshot in incomplete.select_related("phase", "split__track__competition", "version"):
        _save_whole(snapshot, snapshot_view(Board(snapshot.phase, snapshot.split), snapshot))


def _save_whole(snapshot: Snapshot, view: BoardView) -> None:
    snapshot.metrics = [stored_metric(metric) for metric in view.metrics]
    snapshot.uncertainty = uncertainty_of(view, view.rows)
    snapshot.save()
