"""Recovers the jobs whose message or worker was lost."""

from itertools import takewhile

from django.apps import apps
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from shroom_platform.jobs import lifecycle, timing
from shroom_platform.jobs.broker import publish
from shroom_platform.jobs.models import Job, State

SWEEPER = "sweeper"
"""The sweeper's name in the list of running workers, where a worker has its queue's name."""
HEAD_OF_QUEUE = 50
WORKER_LOST = (
    "The worker stopped before it finished, perhaps for lack of memory. "
    "An admin can check the worker's log, and retry."
)


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def sweep() -> None:
    """Fail the attempts whose lease has ended, and send overdue jobs to workers again.

    It is safe to run in several processes at once.
    """
    for model in job_models():
        jobs = model._default_manager.order_by("pk")
        if not jobs.filter(state__in=(State.WAITING, State.RUNNING)).exists():
            continue
        for job in jobs.filter(state=State.RUNNING, due_at__lte=timezone.now()):
            if job.attempt:
                lifecycle.fail(job, WORKER_LOST)
            else:
                lifecycle.hand_back(lifecycle.unchanged(job))
        for priority in model.priority_filters():
            _resend(jobs.filter(priority))


def _not_yet_reached(jobs: QuerySet[Job]) -> Q:
    """Build the condition that a job's turn has yet to come, as an earlier one has just begun.

    In a rush, every job waits past its due time. Sending each again would double the messages.
    """
    if jobs.model.is_taken_in_order:
        lease_ends = timezone.now() + timing.lease() - timing.backoff(0)
        begun = jobs.filter(Q(due_at__gt=lease_ends) | Q(attempt=0), state=State.RUNNING)
        if latest := begun.values_list("pk", flat=True).last():
            return Q(pk__gt=latest, failures=0)
    return Q()


def _resend(jobs: QuerySet[Job]) -> None:
    # Only the head of the queue is sent again. A job behind it is more likely in line than lost.
    now = timezone.now()
    waiting = jobs.filter(Q(failures=0) | Q(due_at__lte=now), state=State.WAITING)
    head = waiting.exclude(_not_yet_reached(jobs))[:HEAD_OF_QUEUE]
    # If the broker is down, the jobs stay due, and go out as soon as it is back.
    sent = list(takewhile(publish, [job for job in head if job.due_at <= now]))
    if sent:
        with transaction.atomic():
            for job in sent:
                job.wake_ups += 1
                lifecycle.unchanged(job).update(
                    wake_ups=job.wake_ups, due_at=now + job.resend_delay()
                )
