"""A ranked board, live or as it was published, ready to be shown or exported."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from shroom_platform.boards.models import OVERALL, Snapshot
from shroom_platform.boards.ranks import Row, rank_board, ranking_metrics
from shroom_platform.boards.standings import rankings_of
from shroom_platform.common.precision import EXACT, Precision
from shroom_platform.competitions.models import Part, Phase
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import SplitVersion
from shroom_platform.datasets.portions import Coverage
from shroom_scoring.metrics import Metric

_METRIC_FIELDS = ("name", "title", "description", "version", "higher_is_better", "missing")


def stored_row(row: Row) -> dict[str, object]:
    """Return the row as a snapshot stores it in JSON."""
    return row._asdict() | {"received_at": row.received_at.isoformat()}


def stored_metric(metric: Metric) -> dict[str, object]:
    """Return the metric's definition as a snapshot stores it in JSON."""
    return {name: getattr(metric, name) for name in _METRIC_FIELDS}


def metrics_of(snapshot: Snapshot) -> list[Metric]:
    """Return the metrics that the board had when the snapshot was taken."""
    return [Metric(**stored) for stored in snapshot.metrics]


def published_rankings(board: Board) -> list[str]:
    """Return the rankings of the board's latest publication, or none if it has had none."""
    snapshots = board.phase.snapshots.filter(split=board.split)
    overall = snapshots.filter(metric=OVERALL).order_by("-pk").values("published_at")[:1]
    latest = snapshots.filter(published_at=overall).order_by("pk")
    return list(dict.fromkeys(latest.values_list("metric", flat=True)))


def snapshot_of(board: Board, metric: str) -> Snapshot | None:
    """Return the latest snapshot of the board's ranking by this metric, if it has one."""
    snapshots = board.phase.snapshots.filter(split=board.split, metric=metric)
    return snapshots.select_related("version").order_by("pk").last()


def rows_of(snapshot: Snapshot) -> list[Row]:
    """Read a snapshot's rows back from their JSON."""
    return [
        Row(**row | {"received_at": datetime.fromisoformat(row["received_at"])})
        for row in snapshot.rows
    ]


@dataclass(frozen=True)
class BoardView:
    board: Board
    metric: str
    metrics: list[Metric]
    """The metrics that it shows. Those of published results may differ from the competition's."""
    ranking: list[Metric]
    """The metrics that the rows are ranked by, the deciding one first."""
    version: SplitVersion
    rows: list[Row]
    part: Part
    """The part of the split that its rows are scored on."""
    is_whole: bool = True
    """Whether it has every row. If not, it has at most the viewer's own, with no rank."""
    published_at: datetime | None = None
    """When these rows were published as the official results. None if they are live."""
    frozen_uncertainty: dict[str, Any] | None = None
    """The `Snapshot.uncertainty` of published rows."""
    precision: Precision = EXACT
    """What its rows are rounded to. Whatever else is shown of their scores must be too."""

    def rounded(self, precision: Precision) -> "BoardView":
        """Return the view with its scores rounded. The ranks stay those of the exact scores."""
        if precision == EXACT:
            return self
        rows = [
            row._replace(
                metrics=precision.metrics(row.metrics),
                public_metrics=row.public_metrics and precision.metrics(row.public_metrics),
            )
            for row in self.rows
        ]
        return replace(self, rows=rows, precision=precision)

    @property
    def other_part(self) -> Part | None:
        """The view's part as a key of `Score.other_parts`, or None for the phase's live part."""
        return self.board.phase.other_part(self.part)

    @property
    def coverage(self) -> Coverage | None:
        """What its scores cover, or None if it has none."""
        return Coverage.of(self.part, self.rows[0].item_count, self.version) if self.rows else None

    def on_public_part(self) -> "BoardView":
        """Return a view of another part with the scores and ranks that its rows have in public."""
        rows = [
            row._replace(metrics=row.public_metrics or {}, rank=row.public_rank)
            for row in self.rows
        ]
        return replace(self, rows=rows, part=Part.PUBLIC)

    @property
    def has_teams(self) -> bool:
        return any(row.team_id for row in self.rows)

    @property
    def order(self) -> list[str]:
        """The names of the metrics that the rows are ranked by."""
        return [metric.name for metric in self.ranking]


def whole_board(
    board: Board, metric: str = OVERALL, *, live: bool = False, part: Part | None = None
) -> BoardView:
    """Return every row of the board: its snapshot once it is published, unless `live` is set.

    Live rows are on `part`, or else on the one that the phase shows live.
    """
    if board.phase.is_published and not live and (snapshot := snapshot_of(board, metric)):
        return snapshot_view(board, snapshot)
    competition, part = board.track.competition, part or board.phase.live_part
    metrics, ranking = list(competition.kind.metrics), ranking_metrics(competition, metric)
    rows = rank_board(board, metric, board.phase.other_part(part))
    return BoardView(board, metric, metrics, ranking, board.split.version, rows, part)


def official_board(board: Board, metric: str = OVERALL) -> BoardView:
    """Return the board as publishing it now would freeze it."""
    return whole_board(board, metric, live=True, part=board.phase.official_part)


def snapshot_view(board: Board, snapshot: Snapshot) -> BoardView:
    """Return the board as one of its snapshots has it."""
    metrics = {metric.name: metric for metric in metrics_of(snapshot)}
    return BoardView(
        board,
        snapshot.metric,
        list(metrics.values()),
        [metrics[name] for name in snapshot.ranked_by],
        snapshot.version,
        rows_of(snapshot),
        board.phase.official_part,
        published_at=snapshot.published_at,
        frozen_uncertainty=snapshot.uncertainty,
    )


def rankings_on(board: Board, *, live: bool = False) -> list[str]:
    """Return the rankings that `whole_board` can give, which stay as they are once published."""
    if board.phase.is_published and not live and (published := published_rankings(board)):
        return published
    return rankings_of(board.track.competition, board.phase.counts)


def by_phase(views: Iterable[BoardView]) -> dict[Phase, list[BoardView]]:
    grouped: dict[Phase, list[BoardView]] = {}
    for view in views:
        grouped.setdefault(view.board.phase, []).append(view)
    return grouped


def main_board(boards: list[Board]) -> Board:
    """Return the first board of the latest published phase, or else of the latest that opened."""
    importance = {"published": 2, "open": 1, "closed": 1}
    phase = max(reversed(boards), key=lambda board: importance.get(board.phase.state, 0)).phase
    return next(board for board in boards if board.phase == phase)
