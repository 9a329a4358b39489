"""Creating and finding accounts, and their API tokens, of which only hashes are stored."""

import hashlib
import secrets

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.core.exceptions import ValidationError
from django.db import transaction

from shroom_platform.accounts.models import Token, User
from shroom_scoring.problems import printable, quote, refusal


def add_user(name: str, *, email: str = "", admin: bool = False) -> User:
    """Create an active account that has no password yet."""
    if User.objects.filter(username__iexact=name).exists():
        raise refusal("name-taken", f'There is already an account named "{name}".')
    if email:
        _refuse_if_taken(email)
    user = User(username=name, email=email.lower(), is_superuser=admin, is_staff=admin)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise refusal("bad-account", " ".join(error.messages)) from None
    user.save()
    return user


def _refuse_if_taken(email: str) -> None:
    if User.objects.filter(email__iexact=email).exists():
        raise refusal("email-taken", f"There is already an account for {email}.")


@transaction.atomic
def change_email(user: User, email: str) -> EmailAddress:
    """Make this the account's only address, and return it. Links sent to an old one end."""
    email = email.lower()
    if email != user.email.lower():
        _refuse_if_taken(email)
        user.email = email
        user.save(update_fields=["email"])
    EmailAddress.objects.filter(user=user).exclude(email=email).delete()
    return EmailAddress.objects.get_or_create(user=user, email=email, defaults={"primary": True})[0]


def account_named(name: str) -> User:
    """Return the account with this name or email address, or refuse if there is none."""
    text = printable(name.strip())
    accounts = User.objects.filter(username__iexact=text) or User.objects.filter(email__iexact=text)
    if not text or not accounts:
        raise refusal(
            "not-found", f"There is no account {quote(name)}. They need to sign up first."
        )
    return accounts[0]


def generate_password(user: User) -> str:
    """Give the user a new random password, and return it."""
    password = secrets.token_hex(8)
    user.set_password(password)
    user.save(update_fields=["password"])
    return password


TOKEN_PREFIX = "shroom_"


def issue_token(user: User, name: str) -> str:
    """Create an API token and return its secret, which can't be shown again."""
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    Token.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


def token_owner(secret: str) -> User | None:
    """Return the active account that has this token, or None."""
    return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def lock_out_earlier_holders(user: User) -> None:
    """End the account's tokens and its links to providers, once its password has been reset.

    Someone else may have signed up with the owner's address, and linked a provider of their own.
    """
    user.tokens.all().delete()
    SocialAccount.objects.filter(user=user).delete()
