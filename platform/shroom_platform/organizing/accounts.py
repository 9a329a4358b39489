"""Making accounts for people, and letting them in on a site that can't email them."""

from dataclasses import dataclass

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.db import transaction
from django.urls import reverse

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.accounts.users import (
    add_user,
    generate_password,
    issue_token,
    lock_out_earlier_holders,
)
from shroom_platform.audit.log import record
from shroom_platform.audit.models import ACCOUNT
from shroom_platform.competitions.models import Competition
from shroom_platform.competitions.slugs import competition_named
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring.problems import refusal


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


LINK_DAYS = 3
_SALT = "shroom.reset-link"
_single_use = PasswordResetTokenGenerator()
"""Makes tokens that expire when the account's password changes or the account signs in."""


def _refuse_unless_allowed(by: User, competition: Competition, account: User) -> None:
    if not permissions.can_recover_account(by, competition, account):
        text = f"{account} is an admin, an organizer or in another competition. Ask an admin."
        raise refusal("not-yours", text)


@transaction.atomic
def activate(account: User, competition: Competition, by: User) -> None:
    """Let an account sign in although its email address was never confirmed."""
    _refuse_unless_allowed(by, competition, account)
    if not account.is_active:
        raise refusal("not-yours", f"An admin has closed the account {account}.")
    account.must_verify = False
    account.save(update_fields=["must_verify"])
    record(competition, by, "teams", f"Activated the account {ACCOUNT}.", account)


def _takes_part(account: User, competition: Competition) -> bool:
    is_member = competition.members.filter(user=account).exists()
    return is_member or competition.annotators.filter(user=account).exists()


@transaction.atomic
def issue_reset_link(account: User, competition: Competition, by: User) -> str:
    """Return the path of a link with which the account's password can be set once."""
    _refuse_unless_allowed(by, competition, account)
    if not permissions.is_admin(by) and not _takes_part(account, competition):
        raise refusal("not-yours", f"{account} isn't registered in {competition}. Ask an admin.")
    record(competition, by, "teams", f"Issued a password reset link for {ACCOUNT}.", account)
    claim = [account.pk, competition.pk, by.pk, _single_use.make_token(account)]
    return reverse("reset_link", args=[signing.dumps(claim, salt=_SALT)])


def account_of_link(secret: str) -> User | None:
    """Return the account that a reset link opens, or None if the link no longer works.

    A link stops working when it is used or expires, or when the account gains a role elsewhere.
    """
    try:
        claim = signing.loads(secret, salt=_SALT, max_age=LINK_DAYS * 24 * 3600)
        account_id, competition_id, issuer_id, token = claim
        account = User.objects.get(pk=account_id, is_active=True)
        issuer = User.objects.get(pk=issuer_id, is_active=True)
        competition = Competition.objects.get(pk=competition_id)
    except (signing.BadSignature, User.DoesNotExist, Competition.DoesNotExist):
        return None
    is_allowed = permissions.can_recover_account(issuer, competition, account)
    return account if is_allowed and _single_use.check_token(account, token) else None


@transaction.atomic
def reset_password(account: User, password: str) -> None:
    """Set a new password, and lock out any earlier holder of the account."""
    account.set_password(password)
    account.must_verify = False
    account.save(update_fields=["password", "must_verify"])
    lock_out_earlier_holders(account)
