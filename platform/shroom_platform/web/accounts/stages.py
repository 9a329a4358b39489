"""The step of signing in at which an email address is confirmed.

It can't be in the adapter's module, which is imported before allauth's stages can be.
"""

from typing import Any

from allauth.account.stages import EmailVerificationStage


class VerificationStage(EmailVerificationStage):  # type: ignore[misc]
    """Asks for confirmation only from accounts that have `must_verify` set.

    That leaves out those that an admin made, an organizer activated, or that signed up before the
    site could send email.
    """

    def handle(self) -> Any:
        return super().handle() if self.login.user.must_verify else (None, True)
