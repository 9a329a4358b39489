"""Checks of a site's health. Each says how to mend what it finds, and none changes anything."""

import os
import shutil
from dataclasses import dataclass
from typing import Literal

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from shroom_platform.common.storage import storage_problem
from shroom_platform.jobs.models import State
from shroom_platform.jobs.sweeper import SWEEPER
from shroom_platform.mail.models import Mail
from shroom_platform.operations.queues import listeners, queues
from shroom_platform.operations.writability import try_writing
from shroom_platform.submissions.queueing import entries_in_state
from shroom_worker.transport.app import CPU, GPU, SCORING, app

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
