"""Sending reports to the platform."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shroom_worker.transport.app import CPU, app

logger = logging.getLogger(__name__)


def process_name(role: str) -> str:
    """Return a name that tells this process from all others, such as `cpu-41@host`."""
    return f"{role}-{os.getpid()}@{socket.gethostname()}"


def touch_alive_file() -> None:
    """Touch the file that a container's health check watches, if one is set."""
    if path := os.environ.get("SHROOM_ALIVE_FILE"):
        Path(path).touch()


def send(task: str, *arguments: Any, queue: str = CPU, expires: float | None = None) -> bool:
    """Send a task to a queue, and return whether the broker took it.

    It opens a connection of its own, since it is called from threads and around forks.
    """
    try:
        with app.connection_for_write() as connection:
            app.send_task(task, args=arguments, queue=queue, expires=expires, connection=connection)
    except Exception as error:  # noqa: BLE001 - whatever the transport raises
        logger.warning("The broker can't be reached (%s).", error)
        return False
    return True


@contextmanager
def repeatedly(action: Callable[[], object], seconds: float) -> Iterator[None]:
    """Call `action` at intervals, in a background thread, while the block runs."""
    ended = threading.Event()

    def loop() -> None:
        while not ended.wait(seconds):
            action()

    threading.Thread(target=loop, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
