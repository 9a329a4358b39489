"""Commands that change a site's database."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from shroom_platform.cli.options import Competition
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
        plan = plan_import(
            contents, ImportChoices(competition, split, track, open_, replace), progress_bar
        )
        summaries = [_summary(each) for each in plan.splits]
        if dry_run:
            for summary, each in zip(summaries, plan.splits, strict=True):
                summary["moves"] = {k: list(map(asdict, v)) for k, v in each.moves().items()}
        else:
            apply_import(plan, tracker=progress_bar)
    warnings = [warning.as_dict() for warning in plan.warnings]
    if as_json:
        print_json({"competition": competition, "splits": summaries, "warnings": warnings})
        return
    print_problems("Warning", warnings)
    for summary in summaries:
        print("{split} / {track}: {outcome}, {items:,} datapoints, gold: {gold}".format(**summary))
        for title, counts in summary["counts"].items():
            print(printable(f"  {title}: " + ", ".join(f"{k} {n:,}" for k, n in counts.items())))
        print(f"  {summary['access']}")
        for phase, moves in summary.get("moves", {}).items():
            rows = [
                (m["team"], m["rank_before"] or "none", m["rank_after"] or "none") for m in moves
            ]
            print_table([f"team in {phase}", "rank now", "rank then"], rows)
    if dry_run:
        print("Nothing was saved.")


def _summary(plan: "SplitPlan") -> dict[str, Any]:
    return {
        "split": plan.slug,
        "track": plan.track,
        "outcome": plan.outcome,
        "items": len(plan.dataset.items),
        "gold": plan.gold,
        "counts": plan.counts,
        "access": plan.access,
    }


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
        print(*applied.changes or ["Nothing changed."], sep="\n")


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
    from django.db import transaction

    from shroom_platform.common.startup import open_database

    if bool(competition) != bool(team):
        raise typer.BadParameter("--competition and --team go together.")
    with refusals_reported(as_json):
        open_database()
        from shroom_platform.accounts.tokens import issue_token
        from shroom_platform.accounts.users import add_user, generate_password
        from shroom_platform.competitions.finding import competition_named
        from shroom_platform.teams.membership import ensure_team, join_team

        with transaction.atomic():
            account = add_user(name, email=email, admin=admin)
            if team:
                join_team(account, ensure_team(competition_named(competition), team))
            secrets = {
                "password": generate_password(account),
                "token": issue_token(account, "First token"),
            }
    if as_json:
        print_json({"name": account.username, **secrets})
    else:
        print("Name:     {}\nPassword: {password}\nToken:    {token}".format(account, **secrets))
