"""Commands that talk to a server."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shroom_platform.cli.client import Client
from shroom_platform.cli.options import Competition, LabelField, ProbabilityField
from shroom_platform.cli.output import (
    AsJson,
    print_json,
    print_metrics,
    print_problems,
    print_table,
    refusals_reported,
)
from shroom_platform.common.formatting import format_interval, format_metric, format_range
from shroom_scoring import Refused
from shroom_scoring.files import read_bytes
from shroom_scoring.problems import printable, refusal

Phase = Annotated[str, Option(help="The phase's name.")]
Track = Annotated[str, Option(help="The track's name.")]

WAIT_SECONDS = 600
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
        client = Client.at(url, token)
        account = client.get("me")
        path = client.save()
    if as_json:
        print_json(account)
    else:
        print(f"Signed in to {client.url} as {account['name']}. The token is kept in {path}.")


def download(
    competition: Competition,
    split: Annotated[str, Option(help="Only this split.")] = "",
    track: Annotated[str, Option(help="Only this track.")] = "",
    output: Annotated[Path, Option(metavar="FOLDER", help="Where to put the files.")] = Path(),
    spelling: Annotated[str, Option(help="The field names to use: release or proposal.")] = "",
    as_json: AsJson = False,
) -> None:
    """Download the splits that you may see."""
    paths = []
    with refusals_reported(as_json):
        client = Client.configured()
        for each in _matching(client, competition, "splits", split=split, track=track):
            route = ("competitions", competition, "data", each["split"], each["track"])
            response = client.request("GET", *route, params={"spelling": spelling})
            named = re.search(
                r'filename="([\w.-]+)"', response.headers.get("Content-Disposition", "")
            )
            paths.append(_write(output / (named[1] if named else "split.json"), response.content))
    if as_json:
        print_json({"files": [str(path) for path in paths]})
    else:
        print(*paths, sep="\n")


def _write(path: Path, content: bytes) -> Path:
    """Write a download, but never over a file with other content.

    Predictions are often named like their splits, and must not be lost.
    """
    try:
        if path.exists() and path.read_bytes() != content:
            text = "It exists with other content. Move it, or pick another folder."
            raise refusal("exists", text, file=str(path), options=("output",))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise refusal("unwritable", f"{error.strerror}.", file=str(path)) from None
    return path


def _matching(client: Client, competition: str, what: str, **wanted: str) -> list[dict[str, Any]]:
    """Return the competition's splits or boards with the wanted values. An empty one fits all."""
    offered = client.get("competitions", competition)[what]
    given = {key: value for key, value in wanted.items() if value}
    found = [each for each in offered if all(each[key] == given[key] for key in given)]
    if not found:
        names = ", ".join(" / ".join(each[key] for key in wanted) for each in offered)
        raise refusal(
            "not-found", f"No such {what} in {competition}. It has: {names or 'none yet'}."
        )
    return found


def submit(
    files: Annotated[list[Path], Argument(help="A predictions file, or one for each track.")],
    competition: Competition,
    wait: Annotated[bool, Option("--wait", help="Wait for the scores.")] = False,
    phase: Phase = "",
    track: Track = "",
    label_field: LabelField = "",
    probability_field: ProbabilityField = "",
    system: Annotated[str, Option(help="Your system's name, shown on the boards.")] = "",
    description: Annotated[str, Option(help="For your team and the organizers.")] = "",
    answers: Annotated[str, Option(metavar="JSON", help="An object of texts.")] = "",
    as_json: AsJson = False,
) -> None:
    """Upload predictions, for one track or several."""
    fields = {
        "phase": phase,
        "track": track,
        "label_field": label_field,
        "probability_field": probability_field,
        "system": system,
        "description": description,
        "answers": answers,
    }
    with refusals_reported(as_json):
        client = Client.configured()
        parts = [("file", (printable(file.name), read_bytes(file))) for file in files]
        route = ("competitions", competition, "submissions")
        submission = client.request("POST", *route, data=fields, files=parts).json()
        if wait:
            submission = _wait(client, submission)
    if as_json:
        print_json(submission)
    else:
        _print_submission(submission)
    if submission["status"] == "failed":
        raise SystemExit(1)


def _wait(client: Client, submission: dict[str, Any]) -> dict[str, Any]:
    """Poll the server until the submission is no longer being scored, and return it."""
    deadline, pause = time.monotonic() + WAIT_SECONDS, 0.05
    while submission["status"] in ("queued", "scoring"):
        if time.monotonic() > deadline:
            text = f"Submission {submission['id']} is safely stored, but has no score yet."
            raise refusal("timeout", f"{text} See {client.url}/submissions/{submission['id']}/")
        time.sleep(pause)
        pause = min(pause * 1.5, 2)
        with suppress(Refused):  # the upload is safe, so a server that restarts is waited for
            submission = client.get("submissions", submission["id"])
    return submission


def _print_submission(submission: dict[str, Any]) -> None:
    print_problems("Warning", submission["warnings"])
    print(f"Submission {submission['id']}: {submission['status']}")
    for entry in submission["entries"]:
        print(f"{entry['phase']} / {entry['track']}")
        print_metrics(entry["metrics"] or {}, "  ", entry["intervals"])
        if entry["status"] == "scored" and entry["metrics"] is None:
            print("  The scores are hidden until the results are published.")
        if entry["error"]:
            print_problems("Error", [{"message": entry["error"]}])


def leaderboard(
    competition: Competition,
    phase: Phase = "",
    track: Track = "",
    metric: Annotated[str, Option(help="Rank by each team's best entry on this metric.")] = "",
    as_json: AsJson = False,
) -> None:
    """Show leaderboards: all of them, unless a phase or track is given."""
    with refusals_reported(as_json):
        client = Client.configured()
        found = _matching(client, competition, "boards", phase=phase, track=track)
        if as_json and len(found) > 1:
            text = "As JSON, it shows one board at a time."
            raise refusal("which-board", text, options=("phase", "track"))
        route = ("competitions", competition, "leaderboards")
        boards = [
            client.request("GET", *route, b["phase"], b["track"], params={"metric": metric}).json()
            for b in found
        ]
    for board in boards:
        if as_json:
            print_json(board)
        else:
            _print_board(board)


def _print_board(board: dict[str, Any]) -> None:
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


def _system_cell(row: dict[str, Any]) -> str:
    if row["proxy"]:
        return "proxy baseline"
    if row["baseline"]:
        return "baseline"
    return str(row["system"])
