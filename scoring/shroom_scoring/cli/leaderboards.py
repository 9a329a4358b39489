"""The command that shows a competition's boards, and its tables of all tracks."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from typer import BadParameter, Option

from shroom_scoring.cli.options import Competition, Phase, Track
from shroom_scoring.cli.output import (
    AsJson,
    describe_part,
    print_json,
    print_table,
    refusals_reported,
)
from shroom_scoring.client.replies import (
    Leaderboard,
    LeaderboardRow,
    OverallLeaderboard,
    OverallLeaderboardRow,
    TrackResult,
)
from shroom_scoring.client.site import Client
from shroom_scoring.numbers import format_interval, format_metric, format_range
from shroom_scoring.problems import refusal

MOST_COLUMNS = 5
TRACKS_ACROSS = 5
"""How many tracks fit across a terminal."""


def leaderboard(
    competition: Competition,
    phase: Phase = "",
    track: Track = "",
    metric: Annotated[str, Option(help="Rank by each team's best entry on this metric.")] = "",
    overall: Annotated[
        bool, Option("--overall", help="Show only the table of all tracks.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show leaderboards: all of them, unless a phase or track is given.

    A phase with several tracks gets a table of them all first.
    """
    if overall and track:
        raise BadParameter("That table has all tracks, so name none.", param_hint="--overall")
    with refusals_reported(as_json):
        client = Client()
        found = client.boards(competition, phase, track)
        tracks_in = Counter(each["phase"] for each in found)
        phases = [name for name, count in tracks_in.items() if overall or count > 1]
        singles = [] if overall else found
        if as_json and len(phases) + len(singles) > 1:
            text = "As JSON, it shows one board at a time."
            options = ("phase",) if overall else ("phase", "track")
            raise refusal("which-board", text, options=options)
        tables = [client.overall(competition, name, metric=metric) for name in phases]
        boards = [
            client.leaderboard(competition, each["phase"], each["track"], metric=metric)
            for each in singles
        ]
    if as_json:
        print_json(tables[0] if overall else boards[0])
        return
    for table in tables:
        _print_overall(table)
    for board in boards:
        _print_board(board)


def _print_board(board: Leaderboard) -> None:
    print(f"{board['phase']} / {board['track']}")
    if not (rows := board["rows"]):
        print(
            "Hidden until the results are published.\n" if board["hidden"] else "No scores yet.\n"
        )
        return
    names = list(rows[0]["metrics"])[:MOST_COLUMNS]
    cells = [
        [
            row["rank"] or "",
            format_range(row["rank_range"]) + ("*" if row["level_with_leader"] else ""),
            row["team"],
            *(
                f"{format_metric(row['metrics'][n])} {format_interval(row['intervals'][n])}"
                for n in names
            ),
            _system_cell(row),
        ]
        for row in rows
    ]
    _print_ranks(["rank", "could be", "team", *names, "system"], cells, rows)
    if part := board.get("part"):
        print(f"On {describe_part(part)}, {board['items']:,} datapoints.")
    print("In brackets, 95% intervals. * can't be told apart from the leader.\n")


def _print_ranks(
    headings: list[str],
    cells: list[list[Any]],
    rows: Sequence[LeaderboardRow | OverallLeaderboardRow],
) -> None:
    """Print a table of the rows, with their public ranks at the end if they have any."""
    ranks = [row.get("public_rank") or "" for row in rows]
    if any(ranks):
        headings = [*headings, "public rank"]
        cells = [[*own, rank] for own, rank in zip(cells, ranks, strict=True)]
    print_table(headings, cells)


def _system_cell(row: LeaderboardRow) -> str:
    if row["proxy"]:
        return "proxy baseline"
    if row["baseline"]:
        return "baseline"
    return row["system"]


def _print_overall(table: OverallLeaderboard) -> None:
    print(f"{table['phase']} / all tracks")
    if not table["rows"]:
        print(
            "Hidden until the results are published.\n" if table["hidden"] else "No scores yet.\n"
        )
        return
    mean = "mean rank" if table["overall"] == "mean-rank" else f"mean {table['metric']}"
    standings = [
        [row["rank"] or "", _name(row), _mean(row), row["entered"]] for row in table["rows"]
    ]
    _print_ranks(["rank", "team", mean, "entered"], standings, table["rows"])
    if part := table.get("part"):
        print(f"On {describe_part(part)} of each track.")
    slugs = list(table["tracks"])
    for start in range(0, len(slugs), TRACKS_ACROSS):
        block = slugs[start : start + TRACKS_ACROSS]
        rows = [
            [_name(row), *(_result(row["tracks"].get(slug)) for slug in block)]
            for row in table["rows"]
        ]
        print()
        print_table(["team", *(table["tracks"][slug] for slug in block)], rows)
    print(f"In brackets, the rank on each track. {table['rule']}\n")


def _name(row: OverallLeaderboardRow) -> str:
    if not row["baseline"]:
        return row["team"]
    return f"{row['team']} (proxy baseline)" if row["proxy"] else f"{row['team']} (baseline)"


def _mean(row: OverallLeaderboardRow) -> str:
    return "" if row["mean"] is None else format_metric(row["mean"])


def _result(result: TrackResult | None) -> str:
    if result is None:
        return ""
    score = format_metric(result["score"])
    return f"{score} ({result['rank']})" if result["rank"] else score
