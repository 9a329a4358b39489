"""Commands that upload predictions to a server, and manage earlier uploads."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from shroom_scoring.cli.options import (
    Competition,
    Folder,
    LabelField,
    Phase,
    ProbabilityField,
    Track,
)
from shroom_scoring.cli.output import (
    AsJson,
    describe_part,
    print_json,
    print_metrics,
    print_paths,
    print_problems,
    print_table,
    refusals_reported,
)
from shroom_scoring.client.replies import Quota, SubmissionDetails, SubmissionEntry
from shroom_scoring.client.site import Client
from shroom_scoring.numbers import format_metric
from shroom_scoring.problems import printable, refusal

Id = Annotated[int, Argument(help="The submission's number.")]
Tracks = Annotated[list[str] | None, Option(help="Only this track. It can be repeated.")]
Answers = Annotated[str, Option(metavar="JSON", help="An object of texts, by question.")]

submissions = typer.Typer(help="List and manage your team's uploads.", no_args_is_help=True)


def submit(
    files: Annotated[
        list[Path], Argument(help="A predictions file, one for each track, or a folder.")
    ],
    competition: Competition,
    wait: Annotated[bool, Option("--wait", help="Wait for the scores.")] = False,
    phase: Phase = "",
    track: Track = "",
    label_field: LabelField = "",
    probability_field: ProbabilityField = "",
    system: Annotated[str, Option(help="Your system's name, shown on the boards.")] = "",
    description: Annotated[str, Option(help="For your team and the organizers.")] = "",
    answers: Answers = "",
    as_json: AsJson = False,
) -> None:
    """Upload predictions, for one track or several."""
    with refusals_reported(as_json):
        submission = Client().submit(
            competition,
            *files,
            phase=phase,
            track=track,
            label_field=label_field,
            probability_field=probability_field,
            system=system,
            description=description,
            answers=_parse_answers(answers),
            wait=wait,
        )
    _print_submission(submission, as_json)
    if submission["status"] == "failed":
        raise SystemExit(1)


def quota(competition: Competition, as_json: AsJson = False) -> None:
    """Show what your team may still upload to each open board."""
    with refusals_reported(as_json):
        found = Client().quota(competition)
    if as_json:
        print_json({"quota": found})
    elif found:
        rows = [(q["phase"], q["track"], _quota_left(q), q["closes_at"] or "never") for q in found]
        print_table(["phase", "track", "uploads left", "closes"], rows)
    else:
        print("No board is open to you. You need a team, and a phase that is open.")


@submissions.command("list")
def list_(competition: Competition, as_json: AsJson = False) -> None:
    """List your team's submissions, the newest first."""
    with refusals_reported(as_json):
        found = Client().submissions(competition)
    if as_json:
        print_json({"submissions": found})
        return
    rows = [
        (s["id"], s["received_at"], s["system"], e["phase"], e["track"], _score(e), _counting(e))
        for s in found
        for e in s["entries"]
    ]
    if rows:
        print_table(["id", "received", "system", "phase", "track", "score", "on the board"], rows)
    else:
        print("Your team has no submission yet. Send one with `shroom submit`.")


@submissions.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show a submission's scores, and whether it counts."""
    with refusals_reported(as_json):
        _print_submission(Client().submission(id), as_json)


@submissions.command()
def choose(id: Id, track: Tracks = None, as_json: AsJson = False) -> None:
    """Make a submission the one that counts, where the phase lets you choose."""
    with refusals_reported(as_json):
        _print_submission(Client().choose(id, track or ()), as_json)


@submissions.command()
def unchoose(id: Id, track: Tracks = None, as_json: AsJson = False) -> None:
    """Take a choice back, so that your last entry counts again."""
    with refusals_reported(as_json):
        _print_submission(Client().unchoose(id, track or ()), as_json)


@submissions.command()
def withdraw(
    id: Id,
    force: Annotated[
        bool, Option("--force", help="Even if it is your only entry, with no quota left.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take a submission off the boards. Its quota stays spent."""
    with refusals_reported(as_json):
        _print_submission(Client().withdraw(id, force=force), as_json)


@submissions.command()
def edit(
    id: Id,
    system: Annotated[str | None, Option(help="The system's new name.")] = None,
    description: Annotated[str | None, Option(help="The new description.")] = None,
    answers: Answers = "",
    as_json: AsJson = False,
) -> None:
    """Change a submission's name, description or answers."""
    with refusals_reported(as_json):
        given = _parse_answers(answers)
        edited = Client().edit(id, system=system, description=description, answers=given)
    _print_submission(edited, as_json)


@submissions.command()
def download(id: Id, output: Folder = Path(), as_json: AsJson = False) -> None:
    """Download an earlier upload as it was sent."""
    with refusals_reported(as_json):
        print_paths([Client().download_submission(id, output)], as_json)


def _parse_answers(text: str) -> dict[str, str]:
    try:
        answers = json.loads(text or "{}")
    except (ValueError, RecursionError):
        answers = None
    if not isinstance(answers, dict):
        raise refusal("bad-request", 'answers: Give a JSON object, such as {"team-size": "3"}.')
    return answers


def _print_submission(submission: SubmissionDetails, as_json: bool) -> None:
    if as_json:
        print_json(submission)
        return
    print_problems("Warning", submission["warnings"])
    print(f"Submission {submission['id']}: {submission['status']}")
    left = {(each["phase"], each["track"]): each for each in submission["quota"]}
    for entry in submission["entries"]:
        print(f"{entry['phase']} / {entry['track']}")
        print_metrics(entry["metrics"] or {}, "  ", entry["intervals"])
        if part := entry.get("part"):
            print(f"  On {describe_part(part)}, {entry['parts'][part]['items']:,} datapoints")
        if entry["status"] == "scored" and entry["metrics"] is None:
            print("  The scores are hidden until the results are published.")
        if entry["error"]:
            print_problems("Error", [{"message": entry["error"]}])
        print(f"  Counts on the board: {_counting(entry)}")
        if quota := left.get((entry["phase"], entry["track"])):
            print(f"  Uploads left: {_quota_left(quota)}")
    for name, question in submission["unanswered"].items():
        print(printable(f'Unanswered question "{name}": {question}'))
    if submission["unanswered"]:
        print(f"Answer with `shroom submissions edit {submission['id']} --answers JSON`.")


def _counting(entry: SubmissionEntry) -> str:
    if entry["excluded"]:
        return f"no ({entry['excluded']})"
    if entry["counts"]:
        return "yes, as your choice" if entry["chosen"] else "yes"
    if entry["counts"] is None:
        return "hidden, as your best entry counts"
    if entry["status"] in ("queued", "scoring"):
        return "not until it is scored"
    return "no"


def _score(entry: SubmissionEntry) -> str:
    if not entry["metrics"]:
        return "hidden" if entry["status"] == "scored" else entry["status"]
    name, value = next(iter(entry["metrics"].items()))
    part = entry.get("part")
    return f"{name} {format_metric(value)}" + (f" ({part})" if part else "")


def _quota_left(quota: Quota) -> str:
    parts = []
    if quota["today_left"] is not None:
        parts.append(f"{quota['today_left']} until {quota['resets_at']}")
    if quota["total_left"] is not None:
        parts.append(f"{quota['total_left']} in all")
    return ", ".join(parts) or "no limit"
