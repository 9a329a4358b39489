"""Figures about the job queues and their workers, for the status page and `shroom doctor`."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from statistics import median, quantiles

from django.db.models import Count, Min, Q
from django.utils import timezone

from shroom_platform.baselines.dispatch import UNDER_WAY
from shroom_platform.baselines.models import Chunk, Run, Worker
from shroom_platform.jobs.models import Job, State
from shroom_platform.jobs.sweeper import job_models
from shroom_platform.submissions.queueing import last_scored_at, scoring_seconds
from shroom_worker.transport.app import SCORING

RECENT_SCORES = 200


@dataclass(frozen=True)
class Queue:
    """How many jobs of one type are waiting, running and failed, and the oldest one's age."""

    name: str
    waiting: int
    running: int
    failed: int
    oldest_seconds: float | None


def queue_of(model: type[Job]) -> Queue:
    unfinished = model._default_manager.filter(state__in=(*UNDER_WAY, State.FAILED))
    if model is Chunk:  # those of a stopped run are held too, but wait for nothing
        unfinished = unfinished.filter(Q(run__state__in=UNDER_WAY) | Q(state=State.FAILED))
    found = unfinished.order_by().values_list("state").annotate(Count("pk"), Min("queued_at"))
    counts = Counter({state: count for state, count, _ in found})
    since = min((at for state, _, at in found if state != State.FAILED), default=None)
    begun = _begun_runs() if model is Run else 0
    return Queue(
        str(model._meta.verbose_name_plural),
        waiting=counts[State.WAITING] + counts[State.HELD] - begun,
        running=counts[State.RUNNING] + begun,
        failed=counts[State.FAILED],
        oldest_seconds=(timezone.now() - since).total_seconds() if since else None,
    )


def _begun_runs() -> int:
    """Count the runs that workers have begun on, which stay held until their last chunk is done."""
    begun = Run.objects.filter(state=State.HELD, chunks__state__in=(State.RUNNING, State.DONE))
    return begun.distinct().count()


def queues() -> list[Queue]:
    return [queue_of(model) for model in job_models()]


def listeners(queue: str) -> list[str]:
    """Return the names of the workers that are listening to a queue.

    A scoring worker announces itself through its own queue, so a long queue can hide it. A score
    that has just finished therefore counts as a sign of one.
    """
    names = list(Worker.objects.listening().filter(queue=queue).values_list("name", flat=True))
    lately = timezone.now() - timedelta(seconds=10)
    if queue == SCORING and not names and (at := last_scored_at()) and at >= lately:
        return ["one that is busy"]
    return names


def seconds_to_score() -> dict[str, float]:
    """Summarize how long the latest entries took from being queued to being scored."""
    times = scoring_seconds(RECENT_SCORES)
    if not times:
        return {}
    p95 = quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]
    return {"count": len(times), "median": median(times), "p95": p95, "slowest": max(times)}
