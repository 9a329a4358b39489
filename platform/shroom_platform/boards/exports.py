"""A board, or the table of all tracks, as a CSV, JSON, Markdown or LaTeX file.

Papers get what the page shows. Programs read the CSV files, so their columns have fixed names.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import TypeAdapter

from shroom_platform.boards.overall import OverallTable
from shroom_platform.boards.ranks import Row
from shroom_platform.boards.replies import board_reply, overall_reply
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.exhibits import Content, Exhibit, Placed, or_dash
from shroom_platform.common.precision import NO_NUMBER
from shroom_platform.teams.profiles import FIELDS as PROFILE_FIELDS
from shroom_scoring.client.replies import Leaderboard, OverallLeaderboard
from shroom_scoring.numbers import format_range

FORMATS = {"csv": "CSV", "json": "JSON", "md": "Markdown", "tex": "LaTeX"}
"""Each format's title, by its file extension."""

_LEADING = 4
"""The number of the overall table's columns that come before those of the tracks."""


def board_file(view: BoardView, extension: str) -> NamedFile:
    """Return the board as a file such as `test.model-aware.csv`."""
    name = _name(
        view.board.phase.slug, view.board.track.slug, view.metric, _part_in_name(view), extension
    )
    if extension == "json":
        return NamedFile(name, _as_json(Leaderboard, board_reply(view)))
    exhibit = _board_columns(view) if extension == "csv" else _board_exhibit(view)
    return NamedFile(name, exhibit.as_file(extension))


def overall_file(table: OverallTable, extension: str) -> NamedFile:
    """Return the table of all tracks as a file such as `test.all-tracks.csv`."""
    name = _name(table.phase.slug, "all-tracks", table.metric, _part_in_name(table), extension)
    if extension == "json":
        return NamedFile(name, _as_json(OverallLeaderboard, overall_reply(table)))
    exhibit = _overall_columns(table) if extension == "csv" else overall_exhibit(table)
    return NamedFile(name, exhibit.as_file(extension))


def _as_json(shape: type, reply: object) -> bytes:
    adapter: TypeAdapter[object] = TypeAdapter(shape)
    return adapter.dump_json(adapter.validate_python(reply), indent=2)


def _part_in_name(shown: BoardView | OverallTable) -> str:
    """Return the part for a file's name, if it is one that only organizers can ask for."""
    return "" if shown.published_at else shown.other_part or ""


def _name(*parts: str) -> str:
    return ".".join(filter(None, parts))


def _board_exhibit(view: BoardView) -> Exhibit:
    rows: list[list[Content]] = [
        [
            *(each.row.rank, each.row.name, _system_name(each.row)),
            *(each.estimate(metric.name) for metric in view.metrics),
            *(format_range(each.rank_range), "yes" if each.is_level else ""),
            *([each.row.public_rank] if view.other_part else []),
        ]
        for each in with_uncertainty(view, view.rows)
    ]
    titles = [f"{metric.title} [95%]" for metric in view.metrics]
    headings = ["Rank", "Team", "System", *titles, "Could rank", "Level with leader"]
    headings += ["Public rank"] if view.other_part else []
    status = "Official" if view.published_at else "Provisional"
    caption = f"{status} results of the {view.board.phase} phase on {view.board.track.title}."
    caption += f" They cover {view.coverage}." if view.coverage else ""
    return Exhibit("board", "Results", caption, headings, rows)


def _system_name(row: Row) -> str:
    if row.baseline_id:
        return "proxy baseline" if row.is_proxy else "baseline"
    return row.system


def overall_exhibit(table: OverallTable) -> Exhibit:
    """Tabulate teams by tracks, with the overall rank."""
    rows: list[list[Content]] = []
    best = set()
    for number, row in enumerate(table.rows):
        results = [Placed(each.score, each.rank) if each else NO_NUMBER for each in row.results]
        rows.append([row.rank, row.label, or_dash(row.mean), row.entered, *results])
        rows[-1] += [row.public_rank] if table.other_part else []
        if row.rank == 1:
            best.add((number, 2))
        for column, result in enumerate(row.results, _LEADING):
            if result and result.rank == 1:
                best.add((number, column))
    headings = ["Rank", "Team", table.rule.heading, "Tracks"]
    headings += [track.title for track in table.tracks]
    headings += ["Public rank"] if table.other_part else []
    status = "Official" if table.published_at else "Provisional"
    return Exhibit(
        "overall",
        f"Results of the {table.phase} phase on all tracks",
        f"{status} {table.rule.metric.title}, with the rank on each track beside it, and the best "
        f"team in bold. {table.rule} The scores cover {table.coverage}.",
        headings,
        rows,
        fixed=_LEADING,
        best=best,
    )


def interval_cells(intervals: Mapping[str, Sequence[float] | None]) -> dict[str, float | None]:
    """Return the two ends of each metric's interval, under `NAME_low` and `NAME_high`."""
    return {
        f"{name}_{end}": interval[place] if interval else None
        for name, interval in intervals.items()
        for place, end in enumerate(("low", "high"))
    }


def _board_columns(view: BoardView) -> Exhibit:
    reply = board_reply(view)
    found = reply["rows"]
    names = [metric.name for metric in view.metrics]
    names = list(dict.fromkeys([*names, *(name for row in found for name in row["metrics"])]))
    headings = ["rank", "team", "system", "baseline", "proxy", *names, "received_at"]
    headings += [*interval_cells(dict.fromkeys(names)), "rank_best", "rank_worst"]
    headings += ["level_with_leader", *PROFILE_FIELDS, "part", "items"]
    in_public = names if view.other_part else []
    headings += [f"public_{name}" for name in ("rank", *in_public) if in_public]
    rows: list[list[Content]] = [
        [
            *(row["rank"], row["team"], row["system"], row["baseline"], row["proxy"]),
            *(row["metrics"].get(name) for name in names),
            datetime.fromisoformat(row["received_at"]).isoformat(timespec="seconds"),
            *interval_cells({name: row["intervals"].get(name) for name in names}).values(),
            *(row["rank_range"] or (None, None)),
            *(row["level_with_leader"], *map(str, row["profile"].values())),
            *(reply["part"], reply["items"], *([row["public_rank"]] if in_public else [])),
            *((row["public_metrics"] or {}).get(name) for name in in_public),
        ]
        for row in found
    ]
    return Exhibit("board", "Results", "", headings, rows)


def _overall_columns(table: OverallTable) -> Exhibit:
    metric = table.rule.metric.name
    headings = ["rank", "team", "baseline", "proxy", "entered"]
    headings.append("mean_rank" if table.rule.is_by_rank else f"mean_{metric}")
    headings += [f"{track.slug}_{part}" for track in table.tracks for part in (metric, "rank")]
    headings += ["part", "public_rank"] if table.other_part else ["part"]
    rows: list[list[Content]] = []
    for row in table.rows:
        rows.append([row.rank, row.name, row.is_baseline, row.is_proxy, row.entered, row.mean])
        for result in row.results:
            rows[-1] += [result.score, result.rank] if result else [None, None]
        rows[-1] += [table.part.value, row.public_rank] if table.other_part else [table.part.value]
    return Exhibit("overall", "Results", "", headings, rows)
