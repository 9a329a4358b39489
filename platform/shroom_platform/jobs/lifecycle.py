"""A job's moves between states. Each is one conditional UPDATE, so no two workers can both win."""

import logging
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, TypeVar

from celery.exceptions import SoftTimeLimitExceeded
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from shroom_platform.jobs import timing
from shroom_platform.jobs.broker import publish_soon
from shroom_platform.jobs.models import Job, State
from shroom_scoring.problems import Refused, printable, shorten

logger = logging.getLogger(__name__)

J = TypeVar("J", bound=Job)


def enqueue(jobs: list[J]) -> None:
    """Store new jobs in the caller's transaction, and wake workers once it commits."""
    if not jobs:
        return
    for job in jobs:
        job.due_at = timezone.now() + job.patience()
    type(jobs[0])._default_manager.bulk_create(jobs)
    transaction.on_commit(partial(publish_soon, jobs))


def release(job: Job) -> None:
    """Let a held job go to the workers."""
    if job.state == State.HELD and _move(
        job, State.WAITING, due_at=timezone.now() + job.patience(), queued_at=timezone.now()
    ):
        transaction.on_commit(partial(publish_soon, [job]))


def hold(jobs: QuerySet[J], *, forget: bool, state: State = State.HELD) -> None:
    """Publish these no more. With `forget`, what is under way is dropped, and failures too."""
    fresh = {"attempt": F("attempt") + 1, "failures": 0, "error": "", "finished_at": None}
    jobs.exclude(state=State.DONE).update(state=state, **(fresh if forget else {}))


def claim(model: type[J], pk: int) -> J | None:
    """Take a lease on a waiting job. None if it is taken or over, as after a second message."""
    job = model._default_manager.filter(pk=pk, state=State.WAITING).first()
    return job if job and _lease(job, job.attempt + 1) else None


def heard_from(model: type[J], pk: int, attempt: int) -> J | None:
    """Start or renew the lease of a worker that has no database. None if its attempt is over."""
    unstarted = Q(state__in=(State.HELD, State.WAITING), attempt=attempt - 1)
    current = model._default_manager.filter(
        unstarted | Q(state=State.RUNNING, attempt=attempt), pk=pk
    )
    for _ in range(2):  # its "started" and its result may be applied at the same moment
        if (job := current.first()) and _lease(job, attempt):
            return job
    return None


def _lease(job: Job, attempt: int) -> bool:
    due_at = timezone.now() + timing.lease(job.time_scale)
    return _move(job, State.RUNNING, attempt=attempt, due_at=due_at)


def finish(job: Job, **result: Any) -> bool:
    """Store the result, unless this attempt has lost its lease."""
    return _move(job, State.DONE, error="", finished_at=timezone.now(), **result)


def fail(job: Job, reason: str) -> None:
    """End this attempt. The job is tried again, or given up after too many failures."""
    failures = job.failures + 1
    if failures < timing.MOST_FAILURES:
        due_at = timezone.now() + job.rest()
        _move(job, State.WAITING, failures=failures, error=reason, due_at=due_at, wake_ups=0)
    else:
        give_up(job, f"Gave up after {failures} attempts. {reason}")


def give_up(job: Job, reason: str) -> None:
    _move(job, State.FAILED, error=printable(reason), finished_at=timezone.now())


def retry(job: Job) -> None:
    """Give a failed job a fresh set of attempts."""
    fresh = {"failures": 0, "wake_ups": 0, "error": "", "finished_at": None}
    now = timezone.now()
    if job.state == State.FAILED and _move(job, State.WAITING, due_at=now, queued_at=now, **fresh):
        transaction.on_commit(partial(publish_soon, [job]))


def run(model: type[J], pk: int, work: Callable[[J], None]) -> None:
    """Claim a job and do its work, which ends by calling `finish`."""
    job = claim(model, pk)
    if job is None:
        return
    attempt = copy(job)  # as it was claimed, should the work's transaction be rolled back
    try:
        work(job)
    except Refused as refused:
        give_up(attempt, " ".join(problem.description for problem in refused.problems))
    except SoftTimeLimitExceeded:
        limit = f"It took over {timing.soft_limit(job.time_scale):.0f} seconds."
        fail(attempt, f"{limit} An admin can raise SHROOM_JOB_SECONDS and retry it.")
    except Exception as error:
        logger.exception("%s %s failed on attempt %s", model.__name__, pk, job.attempt)
        # Participants read this, and an exception's own text might quote gold.
        cause = f"The site hit an error ({shorten(printable(type(error).__name__))})."
        fail(
            attempt, f"{cause} An admin can find it in the worker's log under job {pk}, and retry."
        )


def unchanged(job: J) -> QuerySet[J]:
    """The job's row, if nobody has moved it since it was read."""
    return type(job)._default_manager.filter(pk=job.pk, state=job.state, attempt=job.attempt)


def _move(job: Job, state: State, **fields: Any) -> bool:
    if not unchanged(job).update(state=state, **fields):
        return False
    for name, value in {"state": state, **fields}.items():
        setattr(job, name, value)
    facts = {"job": job._meta.model_name, "id": job.pk, "state": state, "attempt": job.attempt}
    level = logging.WARNING if fields.get("error") else logging.INFO
    reason = f" {job.error}" if fields.get("error") else ""
    logger.log(level, "%s %s is %s.%s", facts["job"], job.pk, state, reason, extra=facts)
    return True
