"""A ranked board, ready to be shown or exported."""

from dataclasses import dataclass
from datetime import datetime

from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.ranking import Row, order_of, rank_board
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
    """If not, it has at most the viewer's own row, with no rank."""
    published_at: datetime | None = None
    """Set if the rows are the official ones."""

    @property
    def ranking(self) -> list[Metric]:
        known = {metric.name: metric for metric in self.board.split.kind.metrics}
        return [known[name] for name in self.order]


def whole_board(board: Board, metric: str = OVERALL, *, live: bool = False) -> BoardView:
    """As organizers see it: the official rows once it is published, unless `live` is set."""
    if board.phase.is_published and not live and (frozen := snapshot_of(board, metric)):
        rows, at = rows_of(frozen), frozen.published_at
        return BoardView(board, metric, frozen.ranked_by, frozen.version, rows, published_at=at)
    order = order_of(board.track.competition, metric)
    return BoardView(board, metric, order, board.split.version, rank_board(board, metric))
