"""The base model of every background job, and the states that a job passes through."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from shroom_platform.jobs import timing


class State(models.TextChoices):
    HELD = "held"
    """The job is not to be sent to workers yet."""
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Progress:
    """How far a piece of work that takes several jobs has come, for a page that shows it."""

    status: str
    """Where the work stands as a whole, which is usually one of the `State`s."""
    done: int
    total: int
    errors: list[str]
    """The distinct reasons why its jobs have failed."""

    @property
    def left(self) -> int:
        return self.total - self.done

    @property
    def is_under_way(self) -> bool:
        return self.status in (State.WAITING, State.RUNNING)


class Job(models.Model):
    """A row that a worker fills in, with the state of that work. Only `lifecycle` moves it."""

    task_name: ClassVar[str]
    time_scale: ClassVar[int] = 1
    """Its time limits, as a multiple of a scoring job's."""
    is_taken_in_order: ClassVar[bool] = False
    """Whether jobs of one priority share a queue, where their messages wait without expiring."""

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(default=timezone.now)
    """When the sweeper steps in: to wake a worker again, or because the lease is over."""
    wake_ups = models.PositiveIntegerField(default=0)
    """How often the sweeper has sent its message since it last began to wait."""
    attempt = models.PositiveIntegerField(default=0)
    """The latest attempt's number. It only grows, so that older attempts can't store results."""
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["state", "due_at"], name="%(class)s_due")]

    def message(self) -> dict[str, Any]:
        """Return the keyword arguments of Celery's `send_task`: the queue, `args` and any more."""
        raise NotImplementedError

    @classmethod
    def priority_filters(cls) -> list[models.Q]:
        """Return a condition for each priority that its messages may have."""
        return [models.Q()]

    def resend_delay(self) -> timedelta:
        """Return how long to wait for a worker to claim the job before sending it again."""
        return timing.backoff(self.wake_ups)

    def retry_delay(self) -> timedelta:
        """Return how long to wait after a failed attempt before the next."""
        return timedelta()
