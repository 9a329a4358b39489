from typing import ClassVar

from django.db import models
from django.utils import timezone


class State(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Job(models.Model):
    """A row that is also the work of filling it in. Only `lifecycle` changes these fields."""

    task_name: ClassVar[str]
    queue: ClassVar[str]

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(default=timezone.now)
    """When the sweeper steps in: to wake a worker again, or because the lease is over."""
    wake_ups = models.PositiveIntegerField(default=0)
    attempt = models.PositiveIntegerField(default=0)
    """Only ever grows, so that a worker that lost its lease can't store a result."""
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["state", "due_at"], name="%(class)s_due")]
