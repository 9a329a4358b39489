"""Making an account for someone, ready to use."""

from dataclasses import dataclass

from django.db import transaction

from shroom_platform.accounts.users import add_user, generate_password, issue_token
from shroom_platform.competitions.finding import competition_named
from shroom_platform.teams.membership import ensure_team, join_team


@dataclass(frozen=True)
class Credentials:
    name: str
    password: str
    token: str


@transaction.atomic
def create_account(
    name: str, *, email: str = "", admin: bool = False, competition: str = "", team: str = ""
) -> Credentials:
    """Create an account with a random password and an API token.

    If `team` is given, the account joins the team of that name in the competition with that slug.
    The team is created if it is new.
    """
    account = add_user(name, email=email, admin=admin)
    if team:
        join_team(account, ensure_team(competition_named(competition), team))
    password = generate_password(account)
    return Credentials(account.username, password, issue_token(account, "First token"))
