"""The one ranking of a board, for pages, API and exports."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from shroom_platform.boards.board import Board
from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Score

Metrics = dict[str, float | None]


@dataclass(frozen=True)
class Row:
    name: str
    system: str
    received_at: datetime
    metrics: Metrics
    rank: int | None = None
    """None for a baseline."""
    entries: int = 0
    team_id: int | None = None
    baseline_id: int | None = None
    is_proxy: bool = False


def merit(metrics: Metrics, order: Sequence[str]) -> tuple[float, ...]:
    """Greater is better, at full precision. An undefined metric is worse than any number."""
    return tuple(-math.inf if (value := metrics[name]) is None else value for name in order)


def rank_board(board: Board) -> list[Row]:
    """The teams in the order of rank, with the unranked baselines where their scores put them."""
    order = [metric.name for metric in board.split.kind.ranking]
    scores = Score.objects.filter(
        version=board.split.version, entry__phase=board.phase, state=State.DONE
    ).order_by("entry__submission__received_at", "pk")
    rows = [*_teams(scores, order), *_baselines(scores)]
    rows.sort(key=lambda row: merit(row.metrics, order), reverse=True)
    return rows


def _columns(scores: QuerySet[Score], *of_submission: str) -> list[tuple[Any, ...]]:
    return list(scores.values_list("metrics", *(f"entry__submission__{c}" for c in of_submission)))


def _teams(scores: QuerySet[Score], order: Sequence[str]) -> list[Row]:
    """Each team's best entry, its earliest if several tie. Teams that tie fully share a rank."""
    of_teams = scores.filter(entry__submission__team__isnull=False)
    candidates = _columns(of_teams, "team_id", "team__name", "system", "received_at")
    entries = Counter(candidate[1] for candidate in candidates)
    candidates.sort(key=lambda candidate: merit(candidate[0], order), reverse=True)
    rows: dict[int, Row] = {}
    ranks: dict[tuple[float, ...], int] = {}
    for metrics, team_id, name, system, received_at in candidates:
        if team_id not in rows:
            rank = ranks.setdefault(merit(metrics, order), len(rows) + 1)
            rows[team_id] = Row(name, system, received_at, metrics, rank, entries[team_id], team_id)
    return list(rows.values())


def _baselines(scores: QuerySet[Score]) -> list[Row]:
    """The latest of each name. A proxy never displaces the real thing."""
    shown = scores.filter(entry__submission__baseline__is_removed=False)
    found = _columns(shown, "baseline__id", "baseline__name", "baseline__is_proxy", "received_at")
    latest = {
        (name, is_proxy): Row(name, "", received_at, metrics, baseline_id=pk, is_proxy=is_proxy)
        for metrics, pk, name, is_proxy, received_at in found
    }
    return list(latest.values())
