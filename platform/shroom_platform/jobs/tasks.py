"""Celery tasks that use the database."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.db import close_old_connections

from shroom_platform.jobs import timing
from shroom_platform.jobs.recovery import reconnecting_on_error
from shroom_worker.transport.app import app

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
