"""All of a job's time limits derive from `SHROOM_JOB_SECONDS`."""

from datetime import timedelta

from django.conf import settings

MOST_FAILURES = 3
SWEEP_SECONDS = 1.0


def soft_limit() -> float:
    """The task is interrupted, and can record why."""
    return float(settings.JOB_SECONDS)


def hard_limit() -> float:
    """Its process is killed."""
    return soft_limit() * 7 / 6


def lease() -> timedelta:
    """The job is given to another worker."""
    return timedelta(seconds=soft_limit() * 4 / 3)


def backoff(wake_ups: int) -> timedelta:
    """The wait before a job that nobody has claimed is published again."""
    return timedelta(seconds=min(2 ** min(wake_ups + 1, 16), soft_limit()))
