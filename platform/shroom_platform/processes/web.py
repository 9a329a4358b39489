"""The web server: uvicorn, in several processes that share a socket."""

import resource
import socket
import sys
from contextlib import suppress
from functools import partial

import uvicorn
from django.conf import settings
from django.urls import get_resolver

from shroom_platform.processes.connection import KEEP_ALIVE_SECONDS, Connection
from shroom_platform.processes.listening import BACKLOG
from shroom_platform.processes.supervisor import DRAIN_SECONDS, Child
from shroom_platform.web.serving.application import Application

OPEN_FILES = 10_000
SWITCH_SECONDS = 0.001
"""Python's thread switch interval. It is short because the event loop, and a thread that holds a
database lock, wait this long after each call to the system for any thread that is computing."""


def web_children(listener: socket.socket, processes: int) -> list[Child]:
    """Load the site, and return the processes that are to serve it."""
    if sys.platform == "linux":  # drop a client that stops reading its response
        listener.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * settings.IDLE_SECONDS
        )
    get_resolver().check()  # imports the views once, for all processes to share
    config = uvicorn.Config(
        Application(settings.IDLE_SECONDS),
        interface="asgi3",
        http=Connection,
        ws="none",
        lifespan="off",
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS - 5,
        proxy_headers=False,  # SHROOM_PROXIES says which addresses to believe
        server_header=False,
        access_log=False,
        log_config=None,
    )
    return [Child("web", partial(_serve, config, listener)) for _ in range(processes)]


def _serve(config: uvicorn.Config, listener: socket.socket) -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    _allow_open_files()
    uvicorn.Server(config).run([listener])


def _allow_open_files() -> None:
    """Raise the limit on open files, as each waiting upload takes up to three."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard), hard))
