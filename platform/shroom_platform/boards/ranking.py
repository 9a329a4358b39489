"""The one ranking of a board, for pages, API and exports."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from shroom_platform.boards.board import Board
from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Score

Metrics = dict[str, float | None]


@dataclass(frozen=True)
class Row:
    rank: int
    team_id: int
    team: str
    system: str
    received_at: datetime
    entries: int
    metrics: Metrics


def merit(metrics: Metrics, order: Sequence[str]) -> tuple[float, ...]:
    """Greater is better, at full precision. An undefined metric is worse than any number."""
    return tuple(-math.inf if (value := metrics[name]) is None else value for name in order)


def rank_board(board: Board) -> list[Row]:
    """Each team's best entry, its earliest if several tie. Teams that tie fully share a rank."""
    order = [metric.name for metric in board.split.kind.metrics]
    scores = Score.objects.filter(
        version=board.split.version, entry__phase=board.phase, state=State.DONE
    ).order_by("entry__submission__received_at", "pk")
    columns = [
        f"entry__submission__{c}" for c in ("team_id", "team__name", "system", "received_at")
    ]
    candidates = list(scores.values_list("metrics", *columns))
    entries = Counter(candidate[1] for candidate in candidates)
    candidates.sort(key=lambda candidate: merit(candidate[0], order), reverse=True)

    rows: dict[int, Row] = {}
    above: Row | None = None
    for metrics, team_id, team, system, received_at in candidates:
        if team_id in rows:
            continue
        rank = len(rows) + 1
        if above and merit(above.metrics, order) == merit(metrics, order):
            rank = above.rank
        above = rows[team_id] = Row(
            rank, team_id, team, system, received_at, entries[team_id], metrics
        )
    return list(rows.values())
