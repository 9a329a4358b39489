"""The embedded broker: a kombu transport with a folder for each queue.

kombu's own filesystem transport shows a message's file before it is written, and lists every
queue at each poll. Here a message appears by a rename and is taken by whoever unlinks it.
"""

import json
import logging
import time
import uuid
from collections import deque
from pathlib import Path
from queue import Empty
from typing import Any
from urllib.parse import quote

from kombu.transport import virtual
from kombu.utils.json import dumps

logger = logging.getLogger(__name__)


class Channel(virtual.Channel):
    """Queues whose messages are JSON files, named so that they sort by the time of sending."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)  # type: ignore[no-untyped-call]
        self._root = Path(self.connection.client.transport_options["folder"])
        self._listed: dict[Path, deque[Path]] = {}

    def _folders(self, queue: str) -> tuple[Path, Path]:
        """Return the folders of a queue's usual messages, and of those with a low priority."""
        name = quote(queue, safe="")
        return self._root / name, self._root / f"{name}+last"

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        usual, last = self._folders(queue)
        folder = last if message["properties"].get("priority") else usual
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{time.time_ns():020}-{uuid.uuid4().hex}.draft"
        draft.write_text(dumps(message), encoding="utf-8")
        draft.rename(draft.with_suffix(".json"))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for folder in self._folders(queue):
            # One listing serves until it is used up, so that a long queue drains in linear time.
            if not self._listed.get(folder):
                self._listed[folder] = deque(_messages_in(folder))
            while self._listed[folder]:
                if message := _take(self._listed[folder].popleft()):
                    return message
        raise Empty

    def _messages(self, queue: str) -> list[Path]:
        return [path for folder in self._folders(queue) for path in _messages_in(folder)]

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        messages = self._messages(queue)
        for path in messages:
            path.unlink(missing_ok=True)
        return len(messages)


def _messages_in(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.suffix == ".json")
    except FileNotFoundError:
        return []


def _take(path: Path) -> Any:
    """Remove a message and return it. Returns None if it is damaged or another worker took it."""
    try:
        content = path.read_bytes()
        path.unlink()
        return json.loads(content)
    except FileNotFoundError:
        return None
    except ValueError:
        logger.warning("Dropped the damaged message %s; its job will be resent.", path.name)
        return None


class Transport(virtual.Transport):
    Channel = Channel
    polling_interval = 0.02
    driver_type = driver_name = "folders"

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        """Poll the queues once and return, however long the timeout is.

        Celery acknowledges messages only between two calls. A worker at its prefetch limit would
        otherwise sit out the whole timeout, of two seconds, before it took another.
        """
        if timeout:
            timeout = min(timeout, self.polling_interval)
        super().drain_events(connection, timeout)  # type: ignore[no-untyped-call]
