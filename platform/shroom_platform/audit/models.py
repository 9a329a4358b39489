"""The table of the audit log."""

from django.db import models
from django.utils import timezone

from shroom_platform.competitions.models import Competition

TOPICS = ("rules", "gold", "teams", "results", "download")


class Event(models.Model):
    """One line of the audit log. Triggers in the database refuse to change or delete a row."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="events")
    actor = models.CharField(max_length=150)
    """The name of the account that acted. It is no foreign key, so it outlasts the account."""
    topic = models.CharField(max_length=10)
    text = models.TextField()
    happened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
