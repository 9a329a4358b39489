"""The table of all tracks as JSON, for the API, and as a CSV, Markdown or LaTeX file."""

from collections.abc import Callable
from datetime import datetime

from ninja import Field, Schema

from shroom_platform.boards.overall import OverallRow, OverallTable, Result
from shroom_platform.boards.schema import TeamProfile
from shroom_platform.common.estimates import NO_NUMBER
from shroom_platform.common.tables import Cell, Marked, Table, latex_text, markdown_text
from shroom_platform.teams.profiles import profiles_of
from shroom_scoring.formatting import format_metric


class TrackResult(Schema):
    score: float | None
    rank: int | None


class OverallLeaderboardRow(Schema):
    rank: int | None = Field(description="Null for a baseline, and where the rule gives none.")
    team: str
    baseline: bool
    proxy: bool
    profile: TeamProfile
    mean: float | None = Field(description="Its mean score or mean rank.")
    entered: int
    tracks: dict[str, TrackResult] = Field(description="Its results on the tracks it entered.")


class OverallLeaderboard(Schema):
    phase: str
    hidden: bool = Field(description="If so, it has at most your own row, with no ranks.")
    published_at: datetime | None = Field(description="Set if these are the official results.")
    metric: str = Field(description="The metric that the scores are in.")
    overall: str = Field(description="`mean-score` or `mean-rank`.")
    skipped: str = Field(description="`unranked`, `ignored`, `zero` or `last`.")
    rule: str = Field(description="Those two settings in words.")
    tracks: dict[str, str] = Field(description="Each track's name, by its short name.")
    rows: list[OverallLeaderboardRow]

    @classmethod
    def of(cls, table: OverallTable) -> "OverallLeaderboard":
        profiles = profiles_of(row.team_id for row in table.rows)
        rows = [
            OverallLeaderboardRow(
                rank=row.rank,
                team=row.name,
                baseline=row.is_baseline,
                proxy=row.is_proxy,
                profile=TeamProfile.from_orm(profiles[row.team_id]),
                mean=row.mean,
                entered=row.entered,
                tracks={
                    track.slug: TrackResult.from_orm(result)
                    for track, result in zip(table.tracks, row.results, strict=True)
                    if result
                },
            )
            for row in table.rows
        ]
        return cls(
            phase=table.phase.slug,
            hidden=not table.is_whole,
            published_at=table.published_at,
            metric=table.rule.metric.name,
            overall=table.rule.overall,
            skipped=table.rule.skipped,
            rule=str(table.rule),
            tracks={track.slug: track.title for track in table.tracks},
            rows=rows,
        )


def _data_table(table: OverallTable) -> Table:
    """Build the table for programs and spreadsheets, with each number in a column of its own."""
    metric = table.rule.metric.name
    headings = ["rank", "team", "baseline", "proxy", "entered"]
    headings.append("mean_rank" if table.rule.is_by_rank else f"mean_{metric}")
    headings += [f"{track.slug}_{part}" for track in table.tracks for part in (metric, "rank")]
    rows = []
    for row in table.rows:
        flags = [str(flag).lower() for flag in (row.is_baseline, row.is_proxy)]
        cells: list[Cell] = [row.rank, row.name, *flags, row.entered, row.mean]
        for result in row.results:
            cells += [result.score, result.rank] if result else [None, None]
        rows.append(cells)
    return Table(headings, rows)


def _paper_table(table: OverallTable) -> Table:
    """Build the table for papers, which shows what the page shows."""
    rows = [
        [row.rank, row.label, _mean_cell(row), row.entered, *map(_result_cell, row.results)]
        for row in table.rows
    ]
    titles = [track.title for track in table.tracks]
    return Table(["Rank", "Team", table.rule.heading, "Entered", *titles], rows, fixed=4)


def _mean_cell(row: OverallRow) -> Cell:
    if row.mean is None:
        return NO_NUMBER
    return Marked(format_metric(row.mean), is_bold=row.rank == 1)


def _result_cell(result: Result | None) -> Cell:
    if result is None:
        return NO_NUMBER
    return Marked(format_metric(result.score), is_bold=result.rank == 1, rank=result.rank)


def _markdown(table: OverallTable) -> bytes:
    return f"{_paper_table(table).as_markdown()}\n{markdown_text(str(table.rule))}\n".encode()


def _latex(table: OverallTable) -> bytes:
    return f"% {latex_text(str(table.rule))}\n{_paper_table(table).as_latex()}".encode()


WRITERS: dict[str, Callable[[OverallTable], bytes]] = {
    "csv": lambda table: _data_table(table).as_csv_file(),
    "json": lambda table: OverallLeaderboard.of(table).model_dump_json(indent=2).encode(),
    "md": _markdown,
    "tex": _latex,
}
"""For each extension of a board's `FORMATS`, the function that writes the table in it."""


def overall_file_name(table: OverallTable, extension: str) -> str:
    """Return the name of the table's file, such as `test.all-tracks.csv`."""
    return ".".join(filter(None, (table.phase.slug, "all-tracks", table.metric, extension)))
