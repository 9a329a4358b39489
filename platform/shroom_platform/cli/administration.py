"""The command that makes accounts."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument, Option

from shroom_platform.cli.output import refusals_reported
from shroom_scoring.cli.options import Competition
from shroom_scoring.cli.output import AsJson, print_json

user = typer.Typer(help="Manage accounts.", no_args_is_help=True)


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
