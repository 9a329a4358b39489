"""A board as one viewer may see it. Pages, the API and exports all get their rows here."""

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.ranking import rank_board, ranking_metrics
from shroom_platform.boards.view import BoardView, whole_board
from shroom_platform.datasets.boards import Board
from shroom_platform.teams.membership import team_of


def view_board(
    viewer: Viewer, board: Board, metric: str = OVERALL, *, live: bool = False
) -> BoardView:
    """Return the whole board if the viewer may see it, or else at most their team's own row.

    `metric` is one of the board's `rankings_of`. With `live`, an organizer gets a published board
    as it stands now, in place of its snapshot.
    """
    phase, competition = board.phase, board.track.competition
    if permissions.can_see_board(viewer, phase):
        is_live = live and permissions.can_organize(viewer, competition)
        return whole_board(board, metric, live=is_live)
    rows = []
    if permissions.can_see_own_scores(viewer, phase) and (team := team_of(viewer, competition)):
        ranked = rank_board(board, metric)
        rows = [row._replace(rank=None) for row in ranked if row.team_id == team.pk]
    order = ranking_metrics(competition, metric)
    return BoardView(board, metric, order, board.split.version, rows, is_whole=False)
