"""The table of the audit log."""

from contextlib import suppress

from django.db import models
from django.utils import timezone

from shroom_platform.accounts.models import User, deleted_name
from shroom_platform.competitions.models import Competition

TOPICS = ("rules", "gold", "teams", "results", "download")
ACCOUNT = "{account}"
"""Stands in a line's text for the name of the account that the line is about."""


def _reference() -> "models.ForeignKey[User | None]":
    """Return a field for an account's id, which stays as it is whatever becomes of the account."""
    return models.ForeignKey(
        User, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )


class Event(models.Model):
    """One line of the audit log. Triggers in the database refuse to change or delete a row.

    It refers to accounts by id, so that it holds no name of one that has been deleted.
    """

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="events")
    account = _reference()
    """The account that acted."""
    actor = models.CharField(max_length=150)
    """Who acted, if no account did: the command line, or a name that no account has any more."""
    topic = models.CharField(max_length=10)
    text = models.TextField()
    subject = _reference()
    """The account that `ACCOUNT` stands for in the text."""
    happened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    @property
    def who(self) -> str:
        return self.actor or self._name_of("account")

    @property
    def what(self) -> str:
        if self.subject_id is None:
            return self.text
        return self.text.replace(ACCOUNT, self._name_of("subject"), 1)

    def _name_of(self, field: str) -> str:
        with suppress(User.DoesNotExist):  # an admin may have removed the account's row
            if found := getattr(self, field):
                return str(found)
        return deleted_name(getattr(self, f"{field}_id"))
