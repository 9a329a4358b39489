"""Celery tasks that use the database, and the worker that runs them.

A spawned child imports this module before Django is set up, so it must import no model.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, TypeVar

from django.db import DatabaseError, InterfaceError, close_old_connections, connection, connections
from django.utils.module_loading import autodiscover_modules

from shroom_platform.common.startup import set_up_django
from shroom_platform.jobs import timing
from shroom_worker.transport.app import app
from shroom_worker.transport.process import run_worker

NICENESS = 5
"""On a busy machine, taking uploads comes first. Scores that wait are then stored in batches."""


@contextmanager
def reconnecting_on_error() -> Iterator[None]:
    """Open a new connection if the block raises, unless the caller has a transaction open.

    A time limit raises between any two instructions, such as just after BEGIN. That leaves a
    transaction which Django doesn't know of, and which on SQLite holds the write lock.
    """
    is_callers_transaction = connection.in_atomic_block
    try:
        yield
    except Exception:
        if not is_callers_transaction:
            with suppress(DatabaseError, InterfaceError):  # the first error says more
                connection.close()
                connection.connect()  # which also makes Django forget its open atomic blocks
        raise


F = TypeVar("F", bound=Callable[..., None])


def database_task(name: str, time_scale: int = 1) -> Callable[[F], F]:
    """Register a function as a task with a job's time limits. The function stays as it is."""

    def register(function: F) -> F:
        @wraps(function)
        def task(*args: Any) -> None:
            close_old_connections()  # the database may have restarted since the last task
            with reconnecting_on_error():
                function(*args)

        soft, hard = timing.soft_limit(time_scale), timing.hard_limit(time_scale)
        app.task(task, name=name, soft_time_limit=soft, time_limit=hard)
        return function

    return register


def run_database_worker(queue: str, concurrency: int) -> None:
    os.nice(NICENESS)
    connections.close_all()  # a connection must not cross a fork
    run_worker(queue, concurrency, _load_tasks)


def _load_tasks() -> None:
    set_up_django()
    autodiscover_modules("tasks")
