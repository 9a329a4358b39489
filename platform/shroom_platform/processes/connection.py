"""One client's connection: when its bytes arrived, and when to give up on it."""

import asyncio
import socket
import struct
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from uvicorn.protocols.http.h11_impl import H11Protocol

from shroom_platform.web.serving.receipts import LAST_BYTE_AT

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
