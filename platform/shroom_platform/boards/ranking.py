"""The one ranking of a board, for pages, API and exports."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from shroom_platform.baselines.models import Baseline
from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry, Score
from shroom_scoring.uncertainty.resampling import Metrics


class Row(NamedTuple):
    name: str
    system: str
    received_at: datetime
    metrics: Metrics
    score_id: int
    entries: int = 0
    team_id: int | None = None
    rank: int | None = None
    """None for a baseline."""
    baseline_id: int | None = None
    is_proxy: bool = False


def ranking_key(metrics: Metrics, order: Sequence[str]) -> tuple[float, ...]:
    """Greater is better, at full precision. An undefined metric is worse than any number."""
    return tuple(-math.inf if (value := metrics[name]) is None else value for name in order)


def ranks_of(merits: Iterable[tuple[float, ...]]) -> dict[tuple[float, ...], int]:
    """Those that tie fully share a rank, and the next rank is skipped."""
    ranks: dict[tuple[float, ...], int] = {}
    for place, each in enumerate(sorted(merits, reverse=True), start=1):
        ranks.setdefault(each, place)
    return ranks


def order_of(competition: Competition, metric: str = OVERALL) -> list[str]:
    return [metric] if metric else [each.name for each in competition.ranking]


def rank_board(board: Board, metric: str = OVERALL) -> list[Row]:
    """As it stands now: the teams by rank, and the baselines where their scores put them."""
    order = order_of(board.track.competition, metric)
    teams = [(ranking_key(values[3], order), values) for values in _standings(board, metric)]
    ranks = ranks_of(each for each, _ in teams)
    rows = [(each, Row(*values, ranks[each])) for each, values in teams]
    rows += [(ranking_key(row.metrics, order), row) for row in _baselines(board)]
    rows.sort(key=lambda pair: pair[0], reverse=True)
    return [row for _, row in rows]


def _standings(
    board: Board, metric: str
) -> list[tuple[str, str, datetime, Metrics, int, int, int]]:
    standings = Standing.objects.filter(
        phase=board.phase, version=board.split.version, metric=metric, team__disqualified_for=""
    )
    system, received_at = (f"score__entry__submission__{f}" for f in ("system", "received_at"))
    return list(
        standings.order_by(received_at, "score_id").values_list(
            "team__name", system, received_at, "score__metrics", "score_id", "entries", "team_id"
        )
    )


def _baselines(board: Board) -> list[Row]:
    """The latest of each name. A proxy never displaces the real thing."""
    shown = Baseline.objects.filter(is_removed=False).values("submission")
    scores = Score.objects.filter(
        entry__in=Entry.objects.filter(submission__in=shown).values("pk"),
        entry__phase=board.phase,
        version=board.split.version,
        metrics__isnull=False,
    ).order_by("entry__submission__received_at", "pk")
    fields = ("baseline__id", "baseline__name", "baseline__is_proxy", "received_at")
    found = scores.values_list("metrics", "pk", *(f"entry__submission__{f}" for f in fields))
    latest = {
        (name, is_proxy): Row(name, "", received_at, metrics, pk, baseline_id=id, is_proxy=is_proxy)
        for metrics, pk, id, name, is_proxy, received_at in found
    }
    return list(latest.values())
