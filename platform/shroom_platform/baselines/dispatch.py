"""Moving runs along: publishing a few chunks at a time, and applying what workers report."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from shroom_platform.baselines.models import Chunk, Run, Worker
from shroom_platform.common.compression import pack_json
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_scoring.problems import printable
from shroom_worker.runs.chunks import ChunkResult
from shroom_worker.transport import protocol
from shroom_worker.transport.app import CPU, GPU

UNDER_WAY = (State.HELD, State.WAITING, State.RUNNING)
CHUNKS_PER_WORKER = {CPU: 4, GPU: 2}
"""How many chunks are published at a time: no worker idles, yet cancelling takes effect soon."""

advancing = Signal()
"""Sent by `advance_runs`, so that work which waits for runs to end can check on them."""


def advance_runs() -> None:
    """End the runs that failed, finish those that are complete, and publish more chunks.

    It is called after every report and every sweep, and is safe to call at any time, from any
    process.
    """
    advancing.send(Run)
    held = Run.objects.filter(state=State.HELD)
    if not held.exists():
        return
    _end_failed_work()
    unfinished = Chunk.objects.filter(run=OuterRef("pk")).exclude(state=State.DONE)
    for run in held.exclude(Exists(unfinished)).exclude(members__state__in=UNDER_WAY):
        lifecycle.release(run)
    for queue, per_worker in CHUNKS_PER_WORKER.items():
        _fill_window(queue, per_worker * Worker.objects.listening().filter(queue=queue).count())


def _end_failed_work() -> None:
    """Stop the chunks of each model that failed, and fail its run once the others' are done."""
    for chunk in Chunk.objects.filter(state=State.FAILED, run__state=State.HELD).order_by("pk"):
        under_way = chunk.run.chunks.filter(state__in=UNDER_WAY)
        if (alike := under_way.filter(model=chunk.model)).exists():
            lifecycle.hold(alike, forget=True, state=State.CANCELLED)
        if chunk.run.state == State.HELD and not under_way.exists():
            lifecycle.give_up(chunk.run, chunk.error)


def _fill_window(queue: str, size: int) -> None:
    """Publish held chunks until `size` of them are waiting or running on the queue.

    They go in the order of their runs, so that a worker seldom has to change models. A chunk
    whose twin is published stays held, and gets the twin's result.
    """
    chunks = Chunk.objects.filter(queue=queue, run__state=State.HELD)
    if size == 0:  # with nobody to read them, messages would pile up in the broker
        lifecycle.hold(chunks.filter(state=State.WAITING), forget=False)
        return
    published = chunks.filter(state__in=(State.WAITING, State.RUNNING))
    ready = chunks.filter(state=State.HELD).exclude(_has_twin_among(published)).order_by("pk")
    for _ in range(size - published.count()):
        if (chunk := ready.first()) is None:
            break
        lifecycle.release(chunk)


def _has_twin_among(chunks: QuerySet[Chunk]) -> Exists:
    """Return the condition that one of these chunks is the very same work as the outer one.

    A detector that is fitted on all tracks has such twins, as each track's run needs every fit.
    """
    same = ("version", "positions", "run__detectors", "run__choices")
    return Exists(chunks.filter(**{field: OuterRef(field) for field in same}))


@transaction.atomic
def _store_result(chunk: Chunk, content: dict[str, Any]) -> None:
    """Finish a chunk, and give its result to the identical chunks that other runs still hold."""
    result, packed = ChunkResult(**content), pack_json(content)
    device = printable(", ".join(filter(None, (result.device, result.precision))))[:200]
    if lifecycle.finish(chunk, packed_result=packed, device=device, seconds=result.seconds):
        held = Chunk.objects.filter(state=State.HELD, run__state=State.HELD)
        for twin in held.filter(_has_twin_among(Chunk.objects.filter(pk=chunk.pk))):
            lifecycle.finish(twin, packed_result=packed, device=device)


def apply_report(run: int, pk: int, attempt: int, event: str, content: Any) -> None:
    """Store what a worker reports about a chunk, unless that attempt is over."""
    chunk = lifecycle.renew_lease(Chunk, pk, attempt)
    if chunk is None or chunk.run_id != run or event in (protocol.STARTED, protocol.HEARTBEAT):
        return
    if event == protocol.RESULT:
        _store_result(chunk, content)
    elif event == protocol.REFUSED:
        lifecycle.give_up(chunk, printable(content))
    else:
        lifecycle.fail(chunk, printable(content))
    advance_runs()


def record_worker(name: str, queue: str) -> None:
    """Record that a worker is listening, and forget workers that were silent for a day."""
    now = timezone.now()
    Worker.objects.update_or_create(name=name, defaults={"queue": queue, "seen_at": now})
    Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
