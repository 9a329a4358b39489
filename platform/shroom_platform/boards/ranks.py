"""Ranking a board. Pages, the API and exports all use this one ranking."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from shroom_platform.baselines.models import Baseline
from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.competitions.models import Competition, Part
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry, Score
from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.resamples import Metrics


class Row(NamedTuple):
    """A team's or a baseline's line on a board. Snapshots store these fields by name."""

    name: str
    system: str
    received_at: datetime
    metrics: Metrics
    score_id: int
    entries: int = 0
    team_id: int | None = None
    item_count: int | None = None
    """How many datapoints its score covers. None stands for all of them."""
    rank: int | None = None
    """The team's rank. A baseline has none."""
    baseline_id: int | None = None
    is_proxy: bool = False
    public_metrics: Metrics | None = None
    public_rank: int | None = None
    """These two are the same entry's on the public part, if the row is of another part."""


def labelled(name: str, *, is_baseline: bool, is_proxy: bool) -> str:
    """Return a team's or a baseline's name for a table that has no other way to tell them apart."""
    if not is_baseline:
        return name
    return f"{name} (proxy baseline)" if is_proxy else f"{name} (baseline)"


def ranking_key(metrics: Metrics, order: Sequence[Metric]) -> tuple[float, ...]:
    """Return the key that scores are ranked by, at full precision. A greater key is better.

    An undefined metric is worse than any number.
    """
    return tuple(metric.goodness(metric.value_in(metrics)) for metric in order)


def ranks_of(keys: Iterable[tuple[float, ...]]) -> dict[tuple[float, ...], int]:
    """Return the rank of each ranking key. Equal keys share a rank, and the next is skipped."""
    ranks: dict[tuple[float, ...], int] = {}
    for place, key in enumerate(sorted(keys, reverse=True), start=1):
        ranks.setdefault(key, place)
    return ranks


def ranking_metrics(competition: Competition, metric: str = OVERALL) -> list[Metric]:
    """Return the metrics that a board is ranked by, the deciding one first."""
    if metric == OVERALL:
        return list(competition.ranking)
    return [each for each in competition.kind.metrics if each.name == metric]


def rank_board(board: Board, metric: str = OVERALL, other: Part | None = None) -> list[Row]:
    """Return the board as it stands now: teams by rank, with baselines placed among them.

    With `other`, the same entries are ranked on that part, as far as they are scored on it.
    """
    order = ranking_metrics(board.track.competition, metric)
    teams = [Row(*values) for values in _standings(board.phase.pk, board.split.version.pk, metric)]
    rows = [*teams, *_baselines(board)]
    if other:
        ranks = {row.score_id: row.rank for row in ranked(rows, order)}
        found = other_scores(ranks, other)
        rows = [
            row._replace(
                metrics=found[row.score_id]["metrics"],
                item_count=found[row.score_id]["item_count"],
                public_metrics=row.metrics,
                public_rank=ranks[row.score_id],
            )
            for row in rows
            if row.score_id in found
        ]
    return ranked(rows, order)


def ranked(rows: Iterable[Row], order: Sequence[Metric]) -> list[Row]:
    """Sort the rows by their metrics, the best first, and give the teams their ranks."""
    keyed = [(ranking_key(row.metrics, order), row) for row in rows]
    ranks = ranks_of(key for key, row in keyed if not row.baseline_id)
    keyed.sort(key=lambda pair: pair[0], reverse=True)
    return [row if row.baseline_id else row._replace(rank=ranks[key]) for key, row in keyed]


def other_scores(score_ids: Iterable[int], part: Part) -> dict[int, dict[str, Any]]:
    """Return, by id, the fields of those of the scores that have been scored on the part."""
    scores = Score.objects.filter(pk__in=list(score_ids))
    return {pk: parts[part] for pk, parts in scores.values_list("pk", "other_parts") if parts}


def _standings(phase: int, version: int, metric: str) -> QuerySet[Standing, tuple[Any, ...]]:
    """Return the fields of each team's `Row` up to its rank, the earliest upload first."""
    standings = Standing.objects.filter(
        phase=phase, version=version, metric=metric, team__disqualified_for=""
    )
    system = "score__entry__submission__system"
    received_at = "score__entry__submission__received_at"
    return standings.order_by(received_at, "score_id").values_list(
        *("team__name", system, received_at, "score__metrics", "score_id"),
        *("entries", "team_id", "score__item_count"),
    )


def _baseline_scores(phase: int, version: int) -> QuerySet[Score, tuple[Any, ...]]:
    shown = Baseline.objects.filter(is_removed=False).values("submission")
    scores = Score.objects.filter(
        entry__in=Entry.objects.filter(submission__in=shown).values("pk"),
        entry__phase=phase,
        version=version,
        metrics__isnull=False,
    ).order_by("entry__submission__received_at", "pk")
    fields = ("baseline__id", "baseline__name", "baseline__is_proxy", "received_at")
    return scores.values_list(
        "metrics", "pk", "item_count", *(f"entry__submission__{f}" for f in fields)
    )


def _baselines(board: Board) -> list[Row]:
    """Return a row for the latest baseline of each name. A proxy never replaces a real one."""
    found = _baseline_scores(board.phase.pk, board.split.version.pk)
    latest = {}
    for metrics, score_id, size, baseline_id, name, is_proxy, received_at in found:
        latest[name, is_proxy] = Row(
            name,
            "",
            received_at,
            metrics,
            score_id,
            item_count=size,
            baseline_id=baseline_id,
            is_proxy=is_proxy,
        )
    return list(latest.values())
