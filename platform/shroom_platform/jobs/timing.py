"""A job's time limits, all of which derive from `SHROOM_JOB_SECONDS`."""

from datetime import timedelta

from django.conf import settings

MOST_FAILURES = 3
SWEEP_SECONDS = 1.0
PUBLISH_SECONDS = 0.25


def soft_limit(scale: int = 1) -> float:
    """Return the seconds after which a task is interrupted, and can still record why."""
    return float(settings.JOB_SECONDS * scale)


def hard_limit(scale: int = 1) -> float:
    """Return the seconds after which a task's process is killed."""
    return soft_limit(scale) * 7 / 6


def lease() -> timedelta:
    """Return the time after which a running job is given to another worker, if not renewed."""
    return timedelta(seconds=soft_limit() * 4 / 3)


def batch_lease() -> timedelta:
    """Return the shorter lease of the jobs in a batch."""
    return lease() / 8


def backoff(wake_ups: int) -> timedelta:
    """Return the wait before an unclaimed job is sent again, which doubles up to a limit."""
    return timedelta(seconds=min(2 ** min(wake_ups + 1, 16), soft_limit()))
