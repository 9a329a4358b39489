"""A board as a file."""

from collections.abc import Callable, Mapping, Sequence

from shroom_platform.boards.ranking import Row
from shroom_platform.boards.schema import Leaderboard
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView
from shroom_platform.common.formatting import format_span
from shroom_platform.common.tables import Cell, Table


def interval_cells(intervals: Mapping[str, Sequence[float] | None]) -> dict[str, Cell]:
    """By the names of their columns."""
    return {
        f"{name}_{end}": interval[place] if interval else None
        for name, interval in intervals.items()
        for place, end in enumerate(("low", "high"))
    }


def _data(view: BoardView) -> Table:
    """For programs and spreadsheets: every metric."""
    rows = Leaderboard.of(view).rows
    names = list(rows[0].metrics) if rows else [m.name for m in view.board.split.kind.metrics]
    cells: list[list[Cell]] = [
        [
            *(row.rank, row.team, row.system, _truth(row.baseline), _truth(row.proxy)),
            *(row.metrics[name] for name in names),
            row.received_at.isoformat(timespec="seconds"),
            *interval_cells(row.intervals).values(),
            *(row.rank_range or (None, None)),
            _truth(row.level_with_leader),
        ]
        for row in rows
    ]
    headings = ["rank", "team", "system", "baseline", "proxy", *names, "received_at"]
    headings += [*interval_cells(dict.fromkeys(names)), "rank_best", "rank_worst"]
    return Table([*headings, "level_with_leader"], cells)


def _truth(value: bool | None) -> str | None:
    return None if value is None else str(value).lower()


def _printed(view: BoardView) -> Table:
    """For papers: what the page shows."""
    metrics = view.board.split.kind.metrics
    cells: list[list[Cell]] = [
        [
            *(each.row.rank, each.row.name, _system(each.row)),
            *(str(each.estimate(metric.name)) for metric in metrics),
            format_span(each.rank_range),
            "yes" if each.is_level else "",
        ]
        for each in with_uncertainty(view, view.rows)
    ]
    titles = [f"{metric.title} [95%]" for metric in metrics]
    return Table(["Rank", "Team", "System", *titles, "Could rank", "Level with leader"], cells)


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
