"""A board as one viewer may see it. Pages, API and exports all go through here."""

from dataclasses import dataclass
from datetime import datetime

from django.http import Http404

from shroom_platform import permissions
from shroom_platform.boards.board import Board
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.publishing import rows_of, snapshot_of
from shroom_platform.boards.ranking import Row, order_of, rank_board
from shroom_platform.boards.standings import rankings_of
from shroom_platform.datasets.models import SplitVersion
from shroom_platform.permissions import Viewer
from shroom_platform.teams.actions import team_of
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


def view_board(
    viewer: Viewer, board: Board, metric: str = OVERALL, *, live: bool = False
) -> BoardView:
    """`live` gives an organizer a published board as it stands now."""
    phase, competition = board.phase, board.track.competition
    if metric not in rankings_of(competition, phase):
        raise Http404
    if permissions.can_see_board(viewer, phase):
        return whole_board(
            board, metric, live=live and permissions.can_organize(viewer, competition)
        )
    team = permissions.can_see_own_scores(viewer, phase) and team_of(viewer, competition)
    own = [row for row in rank_board(board, metric) if row.team_id == team.pk] if team else []
    order, rows = order_of(competition, metric), [row._replace(rank=None) for row in own]
    return BoardView(board, metric, order, board.split.version, rows, is_whole=False)


def whole_board(board: Board, metric: str = OVERALL, *, live: bool = False) -> BoardView:
    """As organizers see it: the official rows once it is published, unless `live` is set."""
    if board.phase.is_published and not live and (frozen := snapshot_of(board, metric)):
        rows, at = rows_of(frozen), frozen.published_at
        return BoardView(board, metric, frozen.ranked_by, frozen.version, rows, published_at=at)
    order = order_of(board.track.competition, metric)
    return BoardView(board, metric, order, board.split.version, rank_board(board, metric))
