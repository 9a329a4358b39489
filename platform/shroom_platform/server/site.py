"""A site's processes as `shroom serve` runs them: uvicorn's, the workers and the sweeper."""

import resource
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import uvicorn
from django.conf import settings
from django.urls import get_resolver

from shroom_platform.jobs.worker import run_database_worker
from shroom_platform.server.asgi import Application
from shroom_platform.server.sockets import BACKLOG, KEEP_ALIVE_SECONDS, Connection, is_ready
from shroom_platform.server.supervisor import DRAIN_SECONDS, Child, supervise
from shroom_platform.server.sweeper import run_sweeper
from shroom_worker.detectors.context import Machine
from shroom_worker.transport.app import CPU, GPU, SCORING
from shroom_worker.transport.process import run_gpu_worker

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
        # The site reads X-Forwarded-For itself, and trusts as many proxies as SHROOM_PROXIES says.
        proxy_headers=False,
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


PROCESSES = 2
"""How many processes serve the web, and how many take jobs from each queue but the GPU's."""


def run_site(listener: socket.socket, *, gpu_worker: bool, greeting: str) -> None:
    """Run the site until a signal says to stop, and print the greeting once it takes uploads."""

    def without_socket(role: str, run: Callable[[], None]) -> Child:
        def close_and_run() -> None:
            listener.close()  # or a job that outlives the site would keep its port taken
            run()

        return Child(role, close_and_run)

    def greet_if_ready() -> bool:
        if ready := is_ready(listener):
            print(greeting, flush=True)
        return ready

    children = web_children(listener, PROCESSES)
    for queue in (SCORING, CPU):
        children.append(without_socket(queue, partial(run_database_worker, queue, PROCESSES)))
    if gpu_worker:
        children.append(without_socket(GPU, partial(run_gpu_worker, Machine())))
    children.append(without_socket("sweeper", run_sweeper))
    supervise(children, greet_if_ready)
