"""Taking snapshots that hold all they show, so that no later change alters published results."""

from datetime import datetime

from shroom_platform.boards.models import Snapshot
from shroom_platform.boards.snapshots import stored_metric, stored_row
from shroom_platform.boards.uncertainty import uncertainty_of
from shroom_platform.boards.view import whole_board
from shroom_platform.datasets.boards import Board


def take_snapshot(board: Board, metric: str, published_at: datetime) -> None:
    """Store one of the board's rankings as it stands now."""
    view = whole_board(board, metric, live=True)
    Snapshot.objects.create(
        phase=board.phase,
        split=board.split,
        version=view.version,
        metric=metric,
        ranked_by=view.order,
        rows=[stored_row(row) for row in view.rows],
        metrics=[stored_metric(each) for each in view.metrics],
        uncertainty=uncertainty_of(view, view.rows),
        published_at=published_at,
    )
