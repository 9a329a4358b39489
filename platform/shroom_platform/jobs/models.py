from datetime import timedelta
from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from shroom_platform.jobs import timing


class State(models.TextChoices):
    HELD = "held"
    """Not to be published yet."""
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(models.Model):
    """A row that is also the work of filling it in. Only `lifecycle` changes these fields."""

    task_name: ClassVar[str]
    time_scale: ClassVar[int] = 1
    """Its time limits, as a multiple of a scoring job's."""

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(default=timezone.now)
    """When the sweeper steps in: to wake a worker again, or because the lease is over."""
    wake_ups = models.PositiveIntegerField(default=0)
    attempt = models.PositiveIntegerField(default=0)
    """Only ever grows, so that a worker that lost its lease can't store a result."""
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["state", "due_at"], name="%(class)s_due")]

    def message(self) -> dict[str, Any]:
        """For Celery's `send_task`: the queue, the arguments and any options."""
        raise NotImplementedError

    def patience(self) -> timedelta:
        """The wait after a message before the next, if nobody has claimed the job."""
        return timing.backoff(self.wake_ups)

    def rest(self) -> timedelta:
        """The wait after a failed attempt before the next."""
        return timedelta()
