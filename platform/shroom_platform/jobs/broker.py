"""Sending the messages that wake workers. If the broker is down, the sweeper sends them later."""

import logging
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

from shroom_platform.jobs import timing
from shroom_platform.jobs.models import Job
from shroom_worker.transport.app import app

logger = logging.getLogger(__name__)


@cache
def _publisher(pid: int) -> ThreadPoolExecutor:
    """Return the sending thread of a process. Each has its own, as no thread survives a fork."""
    return ThreadPoolExecutor(1, "publisher")


def publish(job: Job) -> bool:
    """Send the job's message, and return whether the broker took it."""
    return _send([(job.task_name, job.message())])


def publish_soon(jobs: Iterable[Job]) -> None:
    """Send the jobs' messages from another thread, and wait only briefly for that.

    A frozen broker blocks a sender for seconds, and a request must not wait so long.
    """
    messages = [(job.task_name, job.message()) for job in jobs]
    wait([_publisher(os.getpid()).submit(_send, messages)], timing.PUBLISH_SECONDS)


def _send(messages: list[tuple[str, dict[str, Any]]]) -> bool:
    try:
        for task, options in messages:
            app.send_task(task, **options)
    except Exception as error:  # noqa: BLE001 - the job is safe, whatever the transport raises
        logger.warning("The broker can't be reached (%s). Jobs wait in the database.", error)
        return False
    return True
