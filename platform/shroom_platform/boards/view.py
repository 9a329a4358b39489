"""A ranked board, ready to be shown or exported."""

from dataclasses import dataclass
from datetime import datetime

from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.ranking import Row, rank_board, ranking_metrics
from shroom_platform.boards.snapshots import rows_of, snapshot_of
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import SplitVersion
from shroom_scoring.metrics import Metric


@dataclass(frozen=True)
class BoardView:
    board: Board
    metric: str
    order: list[str]
    version: SplitVersion
    rows: list[Row]
    is_whole: bool = True
    """Whether it has every row. If not, it has at most the viewer's own, with no rank."""
    published_at: datetime | None = None
    """When these rows were published as the official results. None if they are live."""

    @property
    def ranking(self) -> list[Metric]:
        """Return the metrics that the rows are ranked by, the deciding one first."""
        known = {metric.name: metric for metric in self.board.split.kind.metrics}
        return [known[name] for name in self.order]


def whole_board(board: Board, metric: str = OVERALL, *, live: bool = False) -> BoardView:
    """Return every row of the board: its snapshot once it is published, unless `live` is set."""
    if board.phase.is_published and not live and (snapshot := snapshot_of(board, metric)):
        rows, at = rows_of(snapshot), snapshot.published_at
        return BoardView(board, metric, snapshot.ranked_by, snapshot.version, rows, published_at=at)
    order = ranking_metrics(board.track.competition, metric)
    return BoardView(board, metric, order, board.split.version, rank_board(board, metric))


def main_board(boards: list[Board]) -> Board:
    """Return the first board of the latest published phase, or else of the latest that opened."""
    importance = {"published": 2, "open": 1, "closed": 1}
    phase = max(reversed(boards), key=lambda board: importance.get(board.phase.state, 0)).phase
    return next(board for board in boards if board.phase == phase)
