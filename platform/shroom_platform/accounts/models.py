"""The tables of accounts, their API tokens, and the site's privacy notice."""

from functools import cached_property

from django.contrib.auth.models import AbstractUser
from django.db import models


def deleted_name(pk: int) -> str:
    """Return what a deleted account is called. Nobody can sign up with such a name."""
    return f"(deleted account {pk})"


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


class PrivacyNotice(models.Model):
    """What the site tells people about their data when they sign up. It has at most one row."""

    text = models.TextField(blank=True)

    @classmethod
    def current(cls) -> str:
        return cls.objects.values_list("text", flat=True).first() or ""

    @classmethod
    def replace(cls, text: str) -> None:
        cls.objects.update_or_create(pk=1, defaults={"text": text})
