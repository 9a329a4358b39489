"""Showing what a change does to the boards, by trying it out and rolling it back."""

from collections.abc import Callable, Iterable
from itertools import product

from django.db import transaction

from shroom_platform.access.permissions import OPERATOR
from shroom_platform.access.scores import view_board
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.ranks import Row
from shroom_platform.common.plans import Preview, consequence
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.organizing.imports.corrections import RankMove, moves_preview
from shroom_scoring.metrics import Metric
from shroom_scoring.problems import Problem, Refused


@transaction.atomic
def boards_after(competition: Competition, change: Callable[[], object]) -> list[Preview]:
    """Return the ranks before and after a change, for each board that it alters.

    The change is made under the lock and rolled back, so it must be quick and score nothing. It
    should load its own instances, as a rollback doesn't restore them.
    """
    competition.lock()
    boards, before = boards_of(competition), _rows(competition)
    try:
        change()
    except Refused:  # applying the plan will say why
        transaction.set_rollback(True)
        return []
    changed = Competition.objects.get(pk=competition.pk)
    after = _rows(changed)
    transaction.set_rollback(True)
    previews = []
    rankings = zip(_rankings(competition).items(), _rankings(changed).items(), strict=False)
    for board, ((old, first), (new, later)) in product(boards, rankings):
        then, now = before.get(_place(board, old), {}), after.get(_place(board, new), {})
        moves = [
            RankMove(
                team,
                rank_before=then[team].rank if team in then else None,
                rank_after=now[team].rank if team in now else None,
                before=first.value_in(then[team].metrics) if team in then else None,
                after=later.value_in(now[team].metrics) if team in now else None,
            )
            for team in now | then
        ]
        if any((each.rank_before, each.before) != (each.rank_after, each.after) for each in moves):
            previews.append(moves_preview(board, moves, later, first if old else None))
    return previews


def _rankings(competition: Competition) -> dict[str, Metric]:
    """Return the metric that decides the overall ranking, and that of each of several criteria."""
    of_criteria = {each.name: each for each in competition.kind.metrics.criterion_rankings}
    return {OVERALL: competition.ranking[0], **of_criteria}


def _place(board: Board, ranking: str) -> tuple[int, int, str]:
    return board.phase.pk, board.split.pk, ranking


def _rows(competition: Competition) -> dict[tuple[int, int, str], dict[str, Row]]:
    """Return the teams' rows in each ranking of each board as it stands, by the team's name."""
    return {
        _place(board, ranking): {
            row.name: row
            for row in view_board(OPERATOR, board, ranking, live=True).rows
            if row.team_id
        }
        for board, ranking in product(boards_of(competition), _rankings(competition))
    }


def official_results_stay(phases: Iterable[Phase]) -> list[Problem]:
    """Say that a change doesn't reach the results of those of the phases that are published."""
    text = "The official results of {} stay as they are, until you publish again."
    published = dict.fromkeys(phase for phase in phases if phase.is_published)
    return [consequence("published", text.format(phase)) for phase in published]
