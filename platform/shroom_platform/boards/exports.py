"""A board as a file."""

from collections.abc import Callable

from shroom_platform.boards.access import BoardView
from shroom_platform.boards.api import Leaderboard
from shroom_platform.boards.ranking import Row
from shroom_platform.tables import Cell, Table


def _data(view: BoardView) -> Table:
    """For programs and spreadsheets: every metric."""
    rows = Leaderboard.of(view).rows
    names = list(rows[0].metrics) if rows else [m.name for m in view.board.split.kind.metrics]
    cells: list[list[Cell]] = [
        [
            *(row.rank, row.team, row.system, str(row.baseline).lower(), str(row.proxy).lower()),
            *(row.metrics[name] for name in names),
            row.received_at.isoformat(timespec="seconds"),
        ]
        for row in rows
    ]
    return Table(["rank", "team", "system", "baseline", "proxy", *names, "received_at"], cells)


def _printed(view: BoardView) -> Table:
    """For papers: what the page shows."""
    metrics = view.board.split.kind.metrics
    cells: list[list[Cell]] = [
        [row.rank, row.name, _system(row), *(row.metrics[metric.name] for metric in metrics)]
        for row in view.rows
    ]
    return Table(["Rank", "Team", "System", *(metric.title for metric in metrics)], cells)


def _system(row: Row) -> str:
    return "proxy baseline" if row.is_proxy else "baseline" if row.baseline_id else row.system


FORMATS: dict[str, tuple[str, Callable[[BoardView], bytes]]] = {
    "csv": ("CSV", lambda view: _data(view).as_csv_file()),
    "json": ("JSON", lambda view: Leaderboard.of(view).model_dump_json(indent=2).encode()),
    "md": ("Markdown", lambda view: _printed(view).as_markdown().encode()),
    "tex": ("LaTeX", lambda view: _printed(view).as_latex().encode()),
}
"""By extension."""


def file_name(view: BoardView, extension: str) -> str:
    return ".".join(
        filter(None, (view.board.phase.slug, view.board.track.slug, view.metric, extension))
    )
