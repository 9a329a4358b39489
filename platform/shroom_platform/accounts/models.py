from functools import cached_property

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    is_demo = models.BooleanField(default=False)
    """Made by `serve --demo`, which gives it a new password at each start."""
    must_verify = models.BooleanField(default=False)
    """It signed up while the site could send email, and nobody has vouched for it since."""

    previewed: int | None = None
    """The competition that this request should show as a participant would see it."""

    @cached_property
    def organized_ids(self) -> frozenset[int]:
        return frozenset(self.organized.values_list("pk", flat=True))


class Token(models.Model):
    """A personal API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
