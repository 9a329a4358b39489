"""Personal API tokens. Only their hashes are stored."""

import hashlib
import secrets

from shroom_platform.accounts.models import Token, User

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
