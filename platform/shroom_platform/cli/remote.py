"""Commands that sign in to a server, and read its competitions, data and boards."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from shroom_platform.cli.options import Competition, Folder, Phase, Track
from shroom_platform.cli.output import (
    AsJson,
    print_json,
    print_paths,
    print_table,
    refusals_reported,
)
from shroom_platform.cli.overall import print_overall
from shroom_platform.common.formatting import format_interval, format_metric, format_range
from shroom_scoring import Client
from shroom_scoring.client.replies import Leaderboard, LeaderboardRow
from shroom_scoring.problems import refusal

MOST_COLUMNS = 5


def login(
    url: Annotated[str, Option(envvar="SHROOM_URL", prompt="Server address", help="The site.")],
    token: Annotated[
        str,
        Option(envvar="SHROOM_TOKEN", prompt=True, hide_input=True, help="From your account page."),
    ],
    as_json: AsJson = False,
) -> None:
    """Check a token, and remember it with its server."""
    with refusals_reported(as_json):
        client = Client(url, token)
        account = client.me()
        path = client.remember()
    if as_json:
        print_json(account)
    else:
        print(f"Signed in to {client.url} as {account['name']}. The token is kept in {path}.")


def competitions(as_json: AsJson = False) -> None:
    """List the server's competitions."""
    with refusals_reported(as_json):
        found = Client().competitions()
    if as_json:
        print_json({"competitions": found})
    else:
        print_table(["competition", "title"], [(each["slug"], each["title"]) for each in found])


def download(
    competition: Competition,
    split: Annotated[str, Option(help="Only this split.")] = "",
    track: Annotated[str, Option(help="Only this track.")] = "",
    output: Folder = Path(),
    spelling: Annotated[str, Option(help="The field names to use: release or proposal.")] = "",
    file_format: Annotated[
        str, Option("--format", help="json (the default), jsonl or parquet.")
    ] = "",
    kit: Annotated[bool, Option("--kit", help="Get the starter kit, and not the splits.")] = False,
    attachments: Annotated[
        bool, Option("--attachments", help="Get the organizers' files, and not the splits.")
    ] = False,
    update: Annotated[
        bool, Option("--update", help="Replace earlier downloads that the site has changed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Download the splits that you may see."""
    if kit and attachments:
        raise BadParameter("Get the kit and the attachments one at a time.")
    if (kit or attachments) and (split or track or spelling or file_format):
        raise BadParameter("--split, --track, --spelling and --format are only for splits.")
    with refusals_reported(as_json):
        client = Client()
        if kit:
            paths = [client.download_kit(competition, output, update=update)]
        elif attachments:
            paths = client.download_attachments(competition, output, update=update)
        else:
            paths = client.download(
                competition,
                output,
                split=split,
                track=track,
                spelling=spelling,
                format=file_format,
                update=update,
            )
    print_paths(paths, as_json)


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
        print_overall(table)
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
    print_table(["rank", "could be", "team", *names, "system"], cells)
    print("In brackets, 95% intervals. * can't be told apart from the leader.\n")


def _system_cell(row: LeaderboardRow) -> str:
    if row["proxy"]:
        return "proxy baseline"
    if row["baseline"]:
        return "baseline"
    return row["system"]
