"""Commands that change a site's database."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from shroom_platform.cli.output import DryRun, Yes, carry_out, print_plan, refusals_reported
from shroom_scoring.cli.options import Competition
from shroom_scoring.cli.output import AsJson, print_json
from shroom_scoring.files import read_bytes

user = typer.Typer(help="Manage accounts.", no_args_is_help=True)


def apply(
    file: Annotated[Path, Argument(help="A competition file, in TOML.")],
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Create or update a competition. Phases that the file doesn't list are closed."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json):
        content = read_bytes(file)
        open_database()
        from shroom_platform.common.compression import NamedFile
        from shroom_platform.organizing.competition_file import plan_file, slug_in

        toml = NamedFile(file.name, content)
        plan = plan_file(toml, None, folder=file.parent)
        carry_out(plan, dry_run=dry_run, yes=yes, as_json=as_json)
    print_plan(plan.effects, {"competition": slug_in(toml)}, dry_run=dry_run, as_json=as_json)


def export(competition: Competition) -> None:
    """Print a competition's file, as `apply` reads it."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json=False):
        open_database()
        from shroom_platform.competitions.slugs import competition_named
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
