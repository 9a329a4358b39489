"""This site's changes to how allauth signs people up and in."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import password_reset
from django.conf import settings
from django.dispatch import receiver
from django.http import HttpRequest

from shroom_platform.accounts.models import User


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def new_user(self, request: HttpRequest) -> User:
        return User(must_verify=settings.SENDS_EMAIL)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """Count failed sign-ins by account alone.

        allauth's own key includes the Host header, which someone guessing passwords can vary.
        """
        return str(credentials.get("email") or credentials.get("username", "")).lower()

    def get_login_stages(self) -> list[str]:
        return ["shroom_platform.web.accounts.stages.VerificationStage"]


@receiver(password_reset)
def _revoke_tokens(user: User, **_: Any) -> None:
    """Revoke an account's API tokens when its password is reset by email."""
    user.tokens.all().delete()
