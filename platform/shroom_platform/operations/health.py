"""A site's health, for the status page, `shroom doctor` and the readiness check.

Each check says how to mend what it finds, and none changes the site's data.
"""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from statistics import median, quantiles
from typing import Literal

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Count, Min, Q
from django.utils import timezone

from shroom_platform.baselines.dispatch import UNDER_WAY
from shroom_platform.baselines.models import Chunk, Run, Worker
from shroom_platform.common.storage import storage_problem
from shroom_platform.jobs.models import Job, State
from shroom_platform.jobs.sweeper import SWEEPER, job_models
from shroom_platform.mail.models import Mail
from shroom_platform.submissions.queue import entries_in_state, last_scored_at, scoring_seconds
from shroom_worker.transport.app import CPU, GPU, SCORING, app

PROBE_BYTES = 1024 * 1024
_KEY = "writability"


def try_writing() -> None:
    """Write to the data folder, the temporary folder and the database, and leave nothing there.

    It raises whatever error an upload would meet.
    """
    for folder in (settings.DATA_DIR, tempfile.gettempdir()):
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(PROBE_BYTES))
    table = connection.ops.quote_name(str(settings.CACHES["default"]["LOCATION"]))
    with _unless_busy(), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} VALUES (%s, '', CURRENT_TIMESTAMP)", [_KEY])
        cursor.execute(f"DELETE FROM {table} WHERE cache_key = %s", [_KEY])


@contextmanager
def _unless_busy() -> Iterator[None]:
    """Don't wait for SQLite's write lock. A database that is being written to is writable."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            yield
        except OperationalError as error:
            if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")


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
    # A stopped run's chunks are held too, but they aren't waiting for a worker.
    if model is Chunk:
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


LEAST_FREE_GB, LOW_FREE_GB = 0.5, 2
SLOW_SECONDS = 120


@dataclass(frozen=True)
class Finding:
    """The result of one check: what it found and, unless all is well, how to mend it."""

    name: str
    status: Literal["ok", "warning", "failed"]
    found: str
    mend: str = ""


def examine() -> list[Finding]:
    """Run every check. Those that read tables are skipped unless the database is up to date."""
    findings = [_database()]
    if findings[-1].status == "ok":
        findings.append(_migrations())
    if findings[-1].status == "ok":
        findings += [*map(_workers, (SCORING, CPU, GPU, SWEEPER)), _scoring()]
        if settings.SENDS_EMAIL:
            findings.append(_email())
    return [*findings, _broker(), _disk()]


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def _database() -> Finding:
    name = f"{connection.display_name} {connection.settings_dict['NAME']}"
    try:
        connection.introspection.table_names()
    except DatabaseError as error:
        mend = (
            "Check the data directory's permissions. If the file is damaged, restore a backup."
            if connection.vendor == "sqlite"
            else "Start PostgreSQL, and check DATABASE_URL."
        )
        return Finding("database", "failed", f"{name}: {_one_line(error)}", mend)
    return Finding("database", "ok", name)


def _migrations() -> Finding:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if executor.loader.applied_migrations.keys() - graph.nodes.keys():
        mend = "Install that release, or restore the backup from before it."
        return Finding("migrations", "failed", "The database is from a later release.", mend)
    if missing := executor.migration_plan(graph.leaf_nodes()):
        mend = "Run `shroom migrate`. If the site has data, run `shroom backup FILE` first."
        return Finding("migrations", "failed", f"{len(missing)} are not applied.", mend)
    return Finding("migrations", "ok", "All are applied.")


def _workers(queue: str) -> Finding:
    name = queue if queue == SWEEPER else f"{queue} workers"
    if names := listeners(queue):
        return Finding(name, "ok", ", ".join(names))
    if queue == GPU:
        mend = "For baselines that need a model, run `shroom worker --queue gpu`."
        return Finding(name, "warning", "None is listening.", mend)
    command = "shroom sweeper" if queue == SWEEPER else f"shroom worker --queue {queue}"
    mend = f"Run `shroom serve` or `{command}`, with the site's DATABASE_URL and REDIS_URL."
    return Finding(name, "failed", "None has been heard from lately.", mend)


def _scoring() -> Finding:
    queue = next(each for each in queues() if each.name == "scores")
    found = f"{queue.waiting:,} waiting, {queue.running:,} running, {queue.failed:,} failed."
    if (queue.oldest_seconds or 0) > SLOW_SECONDS:
        mend = "Check the scoring workers' logs, or start more of them."
        return Finding(
            "scoring", "failed", f"{found} The oldest: {queue.oldest_seconds:,.0f} s.", mend
        )
    if entries_in_state(State.FAILED).exists():
        return Finding(
            "scoring", "warning", found, "Retry or void them on the organizers' dashboard."
        )
    return Finding("scoring", "ok", found)


def _email() -> Finding:
    if latest := Mail.objects.exclude(error="").order_by("pk").last():
        return Finding(
            "email",
            "warning",
            latest.error,
            "Then send them again, or discard them, on the status page.",
        )
    return Finding("email", "ok", f"Through {settings.EMAIL_HOST}.")


def _broker() -> Finding:
    if not os.environ.get("REDIS_URL"):
        folder = settings.DATA_DIR / "queues"
        if os.access(folder if folder.exists() else folder.parent, os.W_OK):
            return Finding("broker", "ok", f"The folder {folder}")
        return Finding("broker", "failed", f"{folder} can't be written.", "Check its owner.")
    try:
        with app.connection_for_write() as broker:
            broker.default_channel.client.ping()
            return Finding("broker", "ok", broker.as_uri())  # which hides the password
    except Exception as error:  # noqa: BLE001 - whatever the transport raises
        mend = "Start Redis, and check REDIS_URL. Uploads are kept meanwhile."
        return Finding("broker", "failed", _one_line(error), mend)


def _disk() -> Finding:
    try:
        try_writing()
    except (DatabaseError, OSError) as error:
        if problem := storage_problem(error):
            return Finding("disk", "failed", _one_line(error), problem.text)
    free = shutil.disk_usage(settings.DATA_DIR).free / 1e9
    found, mend = f"{free:,.1f} GB free in {settings.DATA_DIR}", "Make room, or enlarge the disk."
    if free < LOW_FREE_GB:
        return Finding("disk", "failed" if free < LEAST_FREE_GB else "warning", found, mend)
    return Finding("disk", "ok", found)
