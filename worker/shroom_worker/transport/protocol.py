"""The messages between the platform and the workers that score chunks, and sending them.

A worker has only the broker. It gets a chunk's examples, which have no gold, and sends reports back
on the `cpu` queue, where a task of the platform applies them.
"""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from shroom_scoring.kinds.baselines import Example
from shroom_worker.runs.choices import RunChoices
from shroom_worker.transport.app import CPU, app

logger = logging.getLogger(__name__)

SCORE_CHUNK = "shroom.score_chunk"
"""The name of the task that scores a chunk. It takes an `Assignment`."""
REPORT = "shroom.report"
"""The name of the task that applies a worker's report.

It takes a run, a chunk, an attempt, one of the events below, and that event's data.
"""
PRESENT = "shroom.present"
"""The name of the task that records that a worker is alive. It takes its name and queue."""

STARTED, HEARTBEAT = "started", "heartbeat"
RESULT = "result"
REFUSED = "refused"
"""The event of a chunk that can't be scored until a person changes something."""
CRASHED = "crashed"

PRESENCE_SECONDS = 10
CHUNK_SECONDS = 3_600
"""The time limit of a chunk, which is long enough to download a model."""


@dataclass(frozen=True)
class Assignment:
    """Everything that a worker needs to score one chunk and report on it."""

    run: int
    chunk: int
    attempt: int
    heartbeat_seconds: float
    detectors: list[str]
    choices: RunChoices
    examples: list[Example]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Assignment":
        examples = [Example(**example) for example in data["examples"]]
        return replace(cls(**data), choices=RunChoices(**data["choices"]), examples=examples)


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
