"""Writing a board as a CSV, JSON, Markdown or LaTeX file."""

from collections.abc import Callable, Mapping, Sequence

from shroom_platform.boards.ranking import Row
from shroom_platform.boards.schema import Leaderboard, TeamProfile
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView
from shroom_platform.common.tables import Cell, Table
from shroom_scoring.formatting import format_range


def interval_cells(intervals: Mapping[str, Sequence[float] | None]) -> dict[str, Cell]:
    """Return the two ends of each metric's interval, under `NAME_low` and `NAME_high`."""
    cells: dict[str, Cell] = {}
    for name, interval in intervals.items():
        cells[f"{name}_low"] = interval[0] if interval else None
        cells[f"{name}_high"] = interval[1] if interval else None
    return cells


def _data_table(view: BoardView) -> Table:
    """Build the table for programs and spreadsheets, with each number in a column of its own."""
    rows = Leaderboard.of(view).rows
    names = [metric.name for metric in view.metrics]
    names = list(dict.fromkeys([*names, *(name for row in rows for name in row.metrics)]))
    cells: list[list[Cell]] = [
        [
            *(
                row.rank,
                row.team,
                row.system,
                _boolean_cell(row.baseline),
                _boolean_cell(row.proxy),
            ),
            *(row.metrics.get(name) for name in names),
            row.received_at.isoformat(timespec="seconds"),
            *interval_cells({name: row.intervals.get(name) for name in names}).values(),
            *(row.rank_range or (None, None)),
            _boolean_cell(row.level_with_leader),
            *row.profile.model_dump().values(),
        ]
        for row in rows
    ]
    headings = ["rank", "team", "system", "baseline", "proxy", *names, "received_at"]
    headings += [*interval_cells(dict.fromkeys(names)), "rank_best", "rank_worst"]
    return Table([*headings, "level_with_leader", *TeamProfile.model_fields], cells)


def _boolean_cell(value: bool | None) -> str | None:
    return None if value is None else str(value).lower()


def _paper_table(view: BoardView) -> Table:
    """Build the table for papers, which shows what the board's page shows."""
    cells: list[list[Cell]] = [
        [
            *(each.row.rank, each.row.name, _system_cell(each.row)),
            *(str(each.estimate(metric.name)) for metric in view.metrics),
            format_range(each.rank_range),
            "yes" if each.is_level else "",
        ]
        for each in with_uncertainty(view, view.rows)
    ]
    titles = [f"{metric.title} [95%]" for metric in view.metrics]
    return Table(["Rank", "Team", "System", *titles, "Could rank", "Level with leader"], cells)


def _system_cell(row: Row) -> str:
    if row.is_proxy:
        return "proxy baseline"
    if row.baseline_id:
        return "baseline"
    return row.system


FORMATS: dict[str, tuple[str, Callable[[BoardView], bytes]]] = {
    "csv": ("CSV", lambda view: _data_table(view).as_csv_file()),
    "json": ("JSON", lambda view: Leaderboard.of(view).model_dump_json(indent=2).encode()),
    "md": ("Markdown", lambda view: _paper_table(view).as_markdown().encode()),
    "tex": ("LaTeX", lambda view: _paper_table(view).as_latex().encode()),
}
"""For each file extension, the format's title and the function that writes a board in it."""


def file_name(view: BoardView, extension: str) -> str:
    """Return the name of the board's file, such as `test.model-aware.csv`."""
    parts = (view.board.phase.slug, view.board.track.slug, view.metric, extension)
    return ".".join(part for part in parts if part)
