"""The site's socket, and each client's connection to it.

The supervisor holds the socket, so that connections wait through a restart. A connection notes
when its bytes arrived, and when to give up on it.
"""

import asyncio
import socket
import struct
import sys
from contextlib import closing, suppress
from datetime import datetime, timedelta
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any

from django.conf import settings
from django.utils import timezone
from uvicorn.protocols.http.h11_impl import H11Protocol

from shroom_platform.web.receipts import LAST_BYTE_AT
from shroom_scoring.problems import refusal

BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """Open the site's socket, or refuse with the reason why it can't be opened."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = error.strerror.partition(" (while")[0] if error.strerror else error
        text = f"Can't listen on {host}, port {port}: {cause}."
        raise refusal("listen", text, options=("host", "port")) from None
    # Connections inherit this. Without it, a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _local_address(listener: socket.socket) -> tuple[str, int]:
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port


def local_url(listener: socket.socket) -> str:
    """Return the address at which this machine reaches the socket."""
    host, port = _local_address(listener)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_ready(listener: socket.socket) -> bool:
    """Whether the site behind the socket answers that it can store uploads."""
    try:
        with closing(HTTPConnection(*_local_address(listener), timeout=2)) as connection:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == HTTPStatus.OK
    except (OSError, HTTPException):
        return False


KEEP_ALIVE_SECONDS = 130
"""Longer than proxies keep an idle connection, or they would reuse one as it is being closed."""

_SINCE_LAST_DATA = struct.Struct("=52xI")
"""The field `tcpi_last_data_recv` of Linux's `struct tcp_info`, in milliseconds."""
_LONGEST_TICK_MS = 10


class Connection(H11Protocol):
    """Adds the time of arrival to requests, and closes if a request's headers stall.

    uvicorn itself times only the silence that follows a response.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_in(KEEP_ALIVE_SECONDS)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)  # which cancels the timer
        if self.cycle is None or self.cycle.response_complete:
            self._close_in(settings.IDLE_SECONDS)
        else:
            scope: Any = self.scope
            scope[LAST_BYTE_AT] = _last_arrival(self.transport.get_extra_info("socket"))

    def _close_in(self, seconds: float) -> None:
        self.timeout_keep_alive_task = self.loop.call_later(seconds, self.transport.close)


def _last_arrival(connection: socket.socket) -> datetime:
    """Return when data last reached the connection, or a moment later but never earlier.

    In a rush, bytes wait in the kernel until the event loop gets to them. Only Linux says how long.
    """
    waited_ms = 0
    if sys.platform == "linux":
        with suppress(OSError):  # the connection may have been closed just now
            info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _SINCE_LAST_DATA.size)
            [waited_ms] = _SINCE_LAST_DATA.unpack(info)
    return timezone.now() - timedelta(milliseconds=max(waited_ms - _LONGEST_TICK_MS, 0))
