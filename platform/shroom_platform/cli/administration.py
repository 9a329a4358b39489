"""Commands that change a site's database."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from shroom_platform.cli.options import Competition, TaskName
from shroom_platform.cli.output import (
    AsJson,
    print_json,
    print_problems,
    print_table,
    progress_bar,
    refusals_reported,
)
from shroom_scoring.files import read_bytes
from shroom_scoring.problems import printable
from shroom_scoring.tasks import optional_task

if TYPE_CHECKING:
    from shroom_platform.organizing.imports.planning import SplitPlan

user = typer.Typer(help="Manage accounts.", no_args_is_help=True)


def import_(
    files: Annotated[list[Path], Argument(help="Splits, or zips of them.")],
    competition: Competition,
    split: Annotated[str, Option(help="The split, if the file's name doesn't say.")] = "",
    track: Annotated[str, Option(help="The track, if the file's name doesn't say.")] = "",
    open_: Annotated[
        bool, Option("--open", help="Open it to participants at once, even with hidden gold.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Replace the loaded split, instead of joining by id.")
    ] = False,
    task: TaskName = "",
    dry_run: Annotated[
        bool, Option("--dry-run", help="Save nothing, and show how the ranks would move.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Load splits, and create the competition if it is new."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json):
        open_database()
        from shroom_platform.common.packing import NamedFile
        from shroom_platform.organizing.imports.applying import apply_import
        from shroom_platform.organizing.imports.planning import ImportChoices, plan_import

        contents = (NamedFile(path.name, read_bytes(path)) for path in files)
        choices = ImportChoices(competition, split, track, open_, replace)
        plan = plan_import(contents, choices, progress_bar, optional_task(task))
        summaries = [_summary(each, with_moves=dry_run) for each in plan.splits]
        if not dry_run:
            apply_import(plan, tracker=progress_bar)
    warnings = [warning.as_dict() for warning in plan.warnings]
    if as_json:
        print_json({"competition": competition, "splits": summaries, "warnings": warnings})
        return
    print_problems("Warning", warnings)
    for summary in summaries:
        _print_summary(summary)
    if dry_run:
        print("Nothing was saved.")


def _summary(plan: "SplitPlan", *, with_moves: bool) -> dict[str, Any]:
    """Return what the import does to one split, as `--json` prints it."""
    summary: dict[str, Any] = {
        "split": plan.slug,
        "track": plan.track,
        "outcome": plan.outcome,
        "items": len(plan.dataset.items),
        "gold": plan.gold,
        "counts": plan.counts,
        "access": plan.access,
    }
    if with_moves:
        summary["moves"] = {
            phase: [asdict(move) for move in moves] for phase, moves in plan.moves().items()
        }
    return summary


def _print_summary(summary: dict[str, Any]) -> None:
    print("{split} / {track}: {outcome}, {items:,} datapoints, gold: {gold}".format(**summary))
    for title, counts in summary["counts"].items():
        values = ", ".join(f"{value} {count:,}" for value, count in counts.items())
        print(printable(f"  {title}: {values}"))
    print(f"  {summary['access']}")
    for phase, moves in summary.get("moves", {}).items():
        rows = [
            (move["team"], move["rank_before"] or "none", move["rank_after"] or "none")
            for move in moves
        ]
        print_table([f"team in {phase}", "rank now", "rank then"], rows)


def apply(
    file: Annotated[Path, Argument(help="A competition file, in TOML.")], as_json: AsJson = False
) -> None:
    """Create or update a competition. Phases that the file doesn't list are closed."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json):
        content = read_bytes(file)
        open_database()
        from shroom_platform.common.packing import NamedFile
        from shroom_platform.organizing.competition_file import apply_file

        applied = apply_file(NamedFile(file.name, content), None, folder=file.parent)
    warnings = [warning.as_dict() for warning in applied.warnings]
    if as_json:
        slug = applied.competition.slug
        print_json({"competition": slug, "changes": applied.changes, "warnings": warnings})
    else:
        print_problems("Warning", warnings)
        print("\n".join(applied.changes) or "Nothing changed.")


def export(competition: Competition) -> None:
    """Print a competition's file, as `apply` reads it."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json=False):
        open_database()
        from shroom_platform.competitions.finding import competition_named
        from shroom_platform.organizing.competition_file import export_file

        sys.stdout.buffer.write(export_file(competition_named(competition)).encode())


@user.command()
def add(
    name: Annotated[str, Argument(help="The name to sign in with.")],
    admin: Annotated[bool, Option("--admin", help="May import data and see all gold.")] = False,
    competition: Competition = "",
    team: Annotated[str, Option(help="A team to join; it is made if it is new.")] = "",
    email: Annotated[str, Option(help="A contact address.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make an account, and print its password and an API token."""
    from shroom_platform.common.startup import open_database

    if bool(competition) != bool(team):
        raise typer.BadParameter("--competition and --team go together.")
    with refusals_reported(as_json):
        open_database()
        from shroom_platform.organizing.accounts import create_account

        account = create_account(name, email=email, admin=admin, competition=competition, team=team)
    if as_json:
        print_json(asdict(account))
    else:
        print(f"Name:     {account.name}\nPassword: {account.password}\nToken:    {account.token}")
