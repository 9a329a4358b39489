"""A board as one viewer may see it. Pages, the API and exports all get their rows here."""

from collections.abc import Sequence
from dataclasses import replace

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.precision import precision_for
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.overall import OverallTable, overall_table
from shroom_platform.boards.ranking import ranking_metrics
from shroom_platform.boards.view import BoardView, rankings_on, whole_board
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.teams.membership import team_of
from shroom_platform.teams.models import Team


def view_board(
    viewer: Viewer, board: Board, metric: str = OVERALL, *, live: bool = False
) -> BoardView:
    """Return the whole board if the viewer may see it, or else at most their team's own row.

    `metric` is one of `rankings_for`. With `live`, an organizer gets a published board as it stands
    now, in place of its snapshot. The scores have the precision that the viewer may see.
    """
    exact = _exact_view(viewer, board, metric, live=live)
    return exact.rounded(precision_for(viewer, board.phase, [board.split]))


def _exact_view(viewer: Viewer, board: Board, metric: str, *, live: bool) -> BoardView:
    phase, competition = board.phase, board.track.competition
    if permissions.can_see_board(viewer, phase):
        return whole_board(board, metric, live=live and _can_see_live(viewer, board))
    if permissions.can_see_own_scores(viewer, phase) and (team := team_of(viewer, competition)):
        whole = whole_board(board, metric)
        rows = [row._replace(rank=None) for row in whole.rows if row.team_id == team.pk]
        return replace(whole, rows=rows, is_whole=False)
    metrics, ranking = list(competition.kind.metrics), ranking_metrics(competition, metric)
    return BoardView(board, metric, metrics, ranking, board.split.version, [], is_whole=False)


def view_overall(
    viewer: Viewer, boards: Sequence[Board], metric: str = OVERALL, *, live: bool = False
) -> OverallTable:
    """Return the table of a phase's boards, made only of the rows that the viewer may see."""
    table = overall_table([_exact_view(viewer, board, metric, live=live) for board in boards])
    splits = {board.track: board.split for board in boards}
    return table.rounded(
        [precision_for(viewer, table.phase, [splits[track]]) for track in table.tracks],
        precision_for(viewer, table.phase, splits.values()),
    )


def teams_on_boards(viewer: Viewer, competition: Competition) -> list[Team]:
    """Return the teams that have a row on a board which the viewer may see whole."""
    boards = [b for b in boards_of(competition) if permissions.can_see_board(viewer, b.phase)]
    shown = {row.team_id for board in boards for row in whole_board(board).rows}
    return [team for team in competition.teams.all() if team.pk in shown]


def rankings_for(viewer: Viewer, board: Board, *, live: bool = False) -> list[str]:
    """Return the rankings of the board that the viewer can ask `view_board` for."""
    return rankings_on(board, live=live and _can_see_live(viewer, board))


def _can_see_live(viewer: Viewer, board: Board) -> bool:
    return permissions.can_organize(viewer, board.track.competition)
