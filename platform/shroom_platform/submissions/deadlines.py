"""Where a team may upload now, until when, and how often."""

from datetime import datetime
from typing import NamedTuple

from shroom_platform.common.times import Moment
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.quotas import Allowance, allowance
from shroom_platform.submissions.uploading import open_for
from shroom_platform.teams.models import Team


class Deadline(NamedTuple):
    """When a phase closes for one team, and what the team has left on each of its boards."""

    phase: Phase
    closes: Moment | None
    allowances: list[Allowance]


def open_boards(team: Team | None, boards: list[Board], moment: datetime) -> list[Board]:
    """Return the boards that are open to the team or, with no team, to everyone."""
    if team is None:
        return [board for board in boards if board.phase.accepts(moment)]
    return list(filter(open_for(team, moment), boards))


def deadlines_of(team: Team, boards: list[Board], moment: datetime) -> list[Deadline]:
    """Return the team's deadline in each phase of the boards, with any extension applied."""
    extensions = {each.phase_id: each.closes for each in team.extensions.all()}
    deadlines = []
    for phase in dict.fromkeys(board.phase for board in boards):
        closes = phase.closes
        if closes and phase.pk in extensions:
            closes = max(closes, extensions[phase.pk])
        allowances = [allowance(team, board, moment) for board in boards if board.phase == phase]
        deadlines.append(Deadline(phase, closes, allowances))
    return deadlines
