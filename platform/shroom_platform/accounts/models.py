"""The tables of accounts and their API tokens."""

from functools import cached_property

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    is_demo = models.BooleanField(default=False)
    """Whether `serve --demo` made it. Such an account gets a new password at each start."""
    must_verify = models.BooleanField(default=False)
    """Whether it must confirm its email address to sign in.

    This is set at sign-up if the site sends email, and cleared when an organizer lets it in.
    """

    previewed: int | None = None
    """The id of the competition that this organizer is previewing as a participant. Not stored."""

    @cached_property
    def organized_ids(self) -> frozenset[int]:
        """The ids of the competitions that list this user as an organizer."""
        return frozenset(self.organized.values_list("pk", flat=True))


class Token(models.Model):
    """A personal API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
