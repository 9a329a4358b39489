"""This site's changes to how allauth signs people up and in."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import password_changed, password_reset
from allauth.core import ratelimit
from django.conf import settings
from django.dispatch import receiver
from django.http import HttpRequest

from shroom_platform.accounts.models import User
from shroom_platform.accounts.users import lock_out_earlier_holders


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": (
            "There have been too many wrong passwords. Wait five minutes, or get a new password: "
            "Help says how."
        ),
        "email_taken": "An account has this address. If it is yours, Help says how to get in.",
    }

    def new_user(self, request: HttpRequest) -> User:
        return User(must_verify=settings.SENDS_EMAIL)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """Count failed sign-ins by account alone.

        allauth's own key includes the Host header, which someone guessing passwords can vary.
        """
        return str(credentials.get("email") or credentials.get("username", "")).lower()

    def get_login_stages(self) -> list[str]:
        return ["shroom_platform.web.accounts.views.VerificationStage"]


def forget_wrong_passwords(request: HttpRequest, user: User) -> None:
    """Let an account whose password was just reset sign in at once, by its name or its address."""
    for login in filter(None, (user.username, user.email)):
        ratelimit.clear(request, action="login_failed", key=login.lower())


@receiver([password_changed, password_reset])
def _after_new_password(request: HttpRequest, user: User, **_: Any) -> None:
    """Revoke the API tokens, which locks out whoever knew the old password."""
    user.tokens.all().delete()
    forget_wrong_passwords(request, user)


@receiver(password_reset)
def _after_reset_by_email(user: User, **_: Any) -> None:
    lock_out_earlier_holders(user)
