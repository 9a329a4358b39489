"""A worker for the queues whose tasks use the database."""

from django.db import connections
from django.utils.module_loading import autodiscover_modules

from shroom_worker.transport.process import run_worker


def run_database_worker(queue: str, concurrency: int) -> None:
    autodiscover_modules("tasks")
    connections.close_all()  # a connection must not cross a fork
    run_worker(queue, concurrency)
