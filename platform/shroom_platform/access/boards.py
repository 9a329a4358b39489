"""A board as one viewer may see it. Pages, API and exports all go through here."""

from django.http import Http404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.ranking import order_of, rank_board
from shroom_platform.boards.standings import rankings_of
from shroom_platform.boards.view import BoardView, whole_board
from shroom_platform.datasets.boards import Board
from shroom_platform.teams.membership import team_of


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
