"""Recovers the jobs whose message or worker was lost."""

from django.apps import apps
from django.utils import timezone

from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import Job, State
from shroom_platform.jobs.publishing import publish

MOST_PER_SWEEP = 200
WORKER_LOST = (
    "The worker stopped before it finished, perhaps for lack of memory. "
    "An admin can check the worker's log, and retry."
)


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def sweep() -> None:
    """Safe to run in several processes at once."""
    for model in job_models():
        _sweep(model)


def _sweep(model: type[Job]) -> None:
    jobs = model._default_manager.order_by("due_at")
    for job in jobs.filter(state=State.RUNNING, due_at__lte=timezone.now()):
        lifecycle.fail(job, WORKER_LOST)
    for job in jobs.filter(state=State.WAITING, due_at__lte=timezone.now())[:MOST_PER_SWEEP]:
        if not publish(job):
            return  # still due, so it goes out as soon as the broker is back
        job.wake_ups += 1
        lifecycle.unchanged(job).update(
            wake_ups=job.wake_ups, due_at=timezone.now() + job.patience()
        )
