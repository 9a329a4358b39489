"""The step of signing in at which an address is confirmed.

It is apart from the adapter, since allauth's stages can't be imported before the rest of allauth.
"""

from typing import Any

from allauth.account.stages import EmailVerificationStage


class VerificationStage(EmailVerificationStage):  # type: ignore[misc]
    """Spares accounts that an admin made, an organizer activated, or that predate the SMTP."""

    def handle(self) -> Any:
        return super().handle() if self.login.user.must_verify else (None, True)
