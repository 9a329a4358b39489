"""All of a job's time limits derive from `SHROOM_JOB_SECONDS`."""

from datetime import timedelta

from django.conf import settings

MOST_FAILURES = 3
SWEEP_SECONDS = 1.0
PUBLISH_SECONDS = 0.25


def soft_limit(scale: int = 1) -> float:
    """The task is interrupted, and can record why."""
    return float(settings.JOB_SECONDS * scale)


def hard_limit(scale: int = 1) -> float:
    """Its process is killed."""
    return soft_limit(scale) * 7 / 6


def lease(scale: int = 1) -> timedelta:
    """The job is given to another worker."""
    return timedelta(seconds=soft_limit(scale) * 4 / 3)


def backoff(wake_ups: int) -> timedelta:
    """The wait before a job that nobody has claimed is published again."""
    return timedelta(seconds=min(2 ** min(wake_ups + 1, 16), soft_limit()))
