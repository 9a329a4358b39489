"""Letting people into their accounts on a site that can't email them."""

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.db import transaction
from django.urls import reverse

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.competitions.models import Competition
from shroom_scoring.problems import refusal

LINK_DAYS = 3
_SALT = "shroom.reset-link"
_single_use = PasswordResetTokenGenerator()
"""Its tokens lapse when the password changes, or the account signs in."""


def _refuse_unless_allowed(by: User, competition: Competition, account: User) -> None:
    if not permissions.can_open_account(by, competition, account):
        text = f"{account} is an admin, an organizer or in another competition. Ask an admin."
        raise refusal("not-yours", text)


@transaction.atomic
def activate(account: User, competition: Competition, by: User) -> None:
    """Vouch for an account whose confirmation email never came."""
    _refuse_unless_allowed(by, competition, account)
    if not account.is_active:
        raise refusal("not-yours", f"An admin has closed the account {account}.")
    account.must_verify = False
    account.save(update_fields=["must_verify"])
    record(competition, by, "teams", f"Activated the account {account}.")


def _takes_part(account: User, competition: Competition) -> bool:
    roles = (competition.members, competition.annotators)
    return any(role.filter(user=account).exists() for role in roles)


@transaction.atomic
def issue_reset_link(account: User, competition: Competition, by: User) -> str:
    """A path, for one use."""
    _refuse_unless_allowed(by, competition, account)
    if not permissions.is_admin(by) and not _takes_part(account, competition):
        raise refusal("not-yours", f"{account} isn't registered in {competition}. Ask an admin.")
    record(competition, by, "teams", f"Issued a password reset link for {account}.")
    claim = [account.pk, competition.pk, by.pk, _single_use.make_token(account)]
    return reverse("reset_link", args=[signing.dumps(claim, salt=_SALT)])


def account_of_link(secret: str) -> User | None:
    """None if the link is spent or old, or if the account has since gained another role."""
    try:
        *keys, token = signing.loads(secret, salt=_SALT, max_age=LINK_DAYS * 24 * 3600)
        account, by = (User.objects.get(pk=pk, is_active=True) for pk in (keys[0], keys[2]))
    except (signing.BadSignature, User.DoesNotExist):
        return None
    is_allowed = permissions.can_open_account(by, Competition.objects.get(pk=keys[1]), account)
    return account if is_allowed and _single_use.check_token(account, token) else None


@transaction.atomic
def reset_password(account: User, password: str) -> None:
    """Whoever had the account before loses it, tokens included."""
    account.set_password(password)
    account.must_verify = False
    account.save(update_fields=["password", "must_verify"])
    account.tokens.all().delete()
