"""Moving jobs between states. Each move is one conditional UPDATE, so only one worker can win."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from typing import Any, TypeVar

from celery.exceptions import SoftTimeLimitExceeded
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from shroom_platform.jobs import timing
from shroom_platform.jobs.broker import publish_soon
from shroom_platform.jobs.models import Job, State
from shroom_platform.jobs.worker import reconnecting_on_error
from shroom_scoring.problems import Refused, printable, shorten

logger = logging.getLogger(__name__)

J = TypeVar("J", bound=Job)


def enqueue(jobs: list[J]) -> None:
    """Store new jobs in the caller's transaction, and wake workers once it commits."""
    if not jobs:
        return
    for job in jobs:
        job.due_at = timezone.now() + job.resend_delay()
    type(jobs[0])._default_manager.bulk_create(jobs)
    transaction.on_commit(partial(publish_soon, jobs))


def release(job: Job) -> None:
    """Let a held job go to the workers."""
    if job.state != State.HELD:
        return
    now = timezone.now()
    if _move(job, State.WAITING, due_at=now + job.resend_delay(), queued_at=now):
        transaction.on_commit(partial(publish_soon, [job]))


def hold(jobs: QuerySet[J], *, forget: bool, state: State = State.HELD) -> None:
    """Stop sending the unfinished ones of these jobs to workers.

    With `forget`, the results of attempts under way are discarded, and past failures are cleared.
    """
    unfinished = jobs.exclude(state=State.DONE)
    if forget:
        unfinished.update(
            state=state, attempt=F("attempt") + 1, failures=0, error="", finished_at=None
        )
    else:
        unfinished.update(state=state)


def claim(model: type[J], pk: int) -> J | None:
    """Take a lease on a waiting job. Returns None if it is already taken or finished."""
    job = model._default_manager.filter(pk=pk, state=State.WAITING).first()
    if job and _lease(job, job.attempt + 1):
        return job
    return None


@contextmanager
def taken_along(jobs: QuerySet[J], most: int) -> Iterator[list[J]]:
    """Take the oldest of these jobs that are new, to do them in one batch.

    That is their attempt 0, which has a short lease and is never a failure. So a job that breaks
    a batch costs the others little: each of them then gets an attempt of its own.
    """
    new = {"state": State.WAITING, "attempt": 0, "error": ""}
    taken = list(jobs.filter(**new).order_by("pk")[:most])
    if not taken:
        yield []
        return
    rows = jobs.model._default_manager.filter(pk__in=[job.pk for job in taken])
    lease = {"state": State.RUNNING, "due_at": timezone.now() + timing.batch_lease()}
    ours = rows.filter(**lease)
    if rows.filter(**new).update(**lease) < len(taken):  # another worker was quicker
        won = set(ours.values_list("pk", flat=True))
        taken = [job for job in taken if job.pk in won]
    for job in taken:
        vars(job).update(lease)
    try:
        yield taken
    finally:
        with suppress(DatabaseError):  # their leases will end
            hand_back(ours)


def hand_back(jobs: QuerySet[J]) -> None:
    """Let those of the jobs that a batch left unfinished wait again, and join no other batch."""
    jobs.filter(state=State.RUNNING, attempt=0).update(
        state=State.WAITING, due_at=timezone.now(), error="It was left unfinished in a batch."
    )


def renew_lease(model: type[J], pk: int, attempt: int) -> J | None:
    """Start or renew the lease of a worker that has no database, and return its job.

    Returns None if the worker's attempt is no longer the current one.
    """
    unstarted = Q(state__in=(State.HELD, State.WAITING), attempt=attempt - 1)
    current = model._default_manager.filter(
        unstarted | Q(state=State.RUNNING, attempt=attempt), pk=pk
    )
    # Try twice, since the worker's "started" and its result may be applied at the same moment.
    for _ in range(2):
        if (job := current.first()) and _lease(job, attempt):
            return job
    return None


def _lease(job: Job, attempt: int) -> bool:
    """Mark the job as running until its lease ends, and return whether that succeeded."""
    due_at = timezone.now() + timing.lease()
    return _move(job, State.RUNNING, attempt=attempt, due_at=due_at)


def finish(job: Job, **result: Any) -> bool:
    """Store the result and return True, unless this attempt has lost its lease."""
    done = {"attempt": job.attempt or 1, "error": "", "finished_at": timezone.now()}
    return _move(job, State.DONE, **done, **result)


def fail(job: Job, reason: str) -> None:
    """End this attempt. The job is tried again, or given up after too many failures."""
    failures = job.failures + 1
    if failures < timing.MOST_FAILURES:
        due_at = timezone.now() + job.retry_delay()
        _move(job, State.WAITING, failures=failures, error=reason, due_at=due_at, wake_ups=0)
    else:
        give_up(job, f"Gave up after {failures} attempts. {reason}")


def give_up(job: Job, reason: str) -> None:
    """Mark the job as failed, with no further attempts."""
    _move(job, State.FAILED, error=printable(reason), finished_at=timezone.now())


def retry(job: Job) -> None:
    """Give a failed job a fresh set of attempts."""
    fresh = {"failures": 0, "wake_ups": 0, "error": "", "finished_at": None}
    now = timezone.now()
    if job.state == State.FAILED and _move(job, State.WAITING, due_at=now, queued_at=now, **fresh):
        transaction.on_commit(partial(publish_soon, [job]))


def run(model: type[J], pk: int, work: Callable[[J], None]) -> None:
    """Claim a job and attempt it, unless another worker has it."""
    if job := claim(model, pk):
        attempt(job, work)


def attempt(job: J, work: Callable[[J], None]) -> None:
    """Call `work` on a claimed job, which must end by calling `finish`.

    A refusal fails the job for good. Any other error fails only this attempt.
    """
    # Keep the job as it was claimed, in case the work changes it and is then rolled back.
    claimed, pk = copy(job), job.pk
    try:
        with reconnecting_on_error(), _lease_renewed(claimed):
            work(job)
    except Refused as refused:
        give_up(claimed, " ".join(problem.description for problem in refused.problems))
    except SoftTimeLimitExceeded:
        limit = f"It took over {timing.soft_limit(job.time_scale):.0f} seconds."
        fail(claimed, f"{limit} An admin can raise SHROOM_JOB_SECONDS and retry it.")
    except Exception as error:
        logger.exception("%s %s failed on attempt %s", type(job).__name__, pk, job.attempt)
        # Participants read this, and an exception's own text might quote gold.
        cause = f"The site hit an error ({shorten(printable(type(error).__name__))})."
        fail(
            claimed, f"{cause} An admin can find it in the worker's log under job {pk}, and retry."
        )


@contextmanager
def _lease_renewed(job: Job) -> Iterator[None]:
    """Keep renewing a long job's short lease, so that a killed worker is soon noticed."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(timing.lease().total_seconds() / 4):
            with suppress(DatabaseError):  # the next renewal may get through
                unchanged(job).update(due_at=timezone.now() + timing.lease())
            connection.close()

    if job.time_scale > 1:
        threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def unchanged(job: J) -> QuerySet[J]:
    """Return a query for the job's row, which is empty if it has moved since it was read."""
    return type(job)._default_manager.filter(pk=job.pk, state=job.state, attempt=job.attempt)


def _move(job: Job, state: State, **fields: Any) -> bool:
    """Change the job's state and fields, and log it. Returns False if someone moved it first."""
    if not unchanged(job).update(state=state, **fields):
        return False
    for name, value in {"state": state, **fields}.items():
        setattr(job, name, value)
    facts = {"job": job._meta.model_name, "id": job.pk, "state": state, "attempt": job.attempt}
    level = logging.WARNING if fields.get("error") else logging.INFO
    reason = f" {job.error}" if fields.get("error") else ""
    logger.log(level, "%s %s is %s.%s", facts["job"], job.pk, state, reason, extra=facts)
    return True
