"""Commands that sign in to a server, and get its competitions and their data."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from shroom_scoring.cli.options import Competition, Folder
from shroom_scoring.cli.output import (
    AsJson,
    print_json,
    print_paths,
    print_table,
    refusals_reported,
)
from shroom_scoring.client.site import Client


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
    spelling: Annotated[str, Option(help="Another of the task's sets of column names.")] = "",
    file_format: Annotated[
        str, Option("--format", help="json (the default), jsonl, csv, tsv or parquet.")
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
