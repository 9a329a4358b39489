"""A worker for the queues whose tasks use the database."""

from django.db import connections
from django.utils.module_loading import autodiscover_modules

from shroom_platform.common.startup import set_up_django
from shroom_worker.transport.process import run_worker


def run_database_worker(queue: str, concurrency: int) -> None:
    connections.close_all()  # a connection must not cross a fork
    run_worker(queue, concurrency, _load_tasks)


def _load_tasks() -> None:
    set_up_django()
    autodiscover_modules("tasks")
