"""Starting the web server, the workers and the sweeper, and keeping them running."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import httpx

from shroom_platform.processes.signals import SUPERVISOR, StopSignal
from shroom_scoring.problems import refusal

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 35
RESTART_SECONDS = 2


@dataclass
class Child:
    """A process that the supervisor starts, and restarts if it ends."""

    arguments: Sequence[str]
    """The arguments of the `shroom` command that it runs."""
    descriptors: Sequence[int] = ()
    process: "subprocess.Popen[bytes]" = field(init=False)
    started: float = field(init=False)

    def start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "shroom_platform", *self.arguments],
            env={**os.environ, SUPERVISOR: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            pass_fds=self.descriptors,
            process_group=0,  # Ctrl-C reaches the supervisor alone, which passes it on
        )

    def restart_if_dead(self) -> None:
        status = self.process.poll()
        if status is not None and time.monotonic() > self.started + RESTART_SECONDS:
            logger.warning(
                "`%s` ended with status %s. Restarting it.", " ".join(self.arguments), status
            )
            self.kill()
            self.start()

    def kill(self) -> None:
        """End the child and whatever it has started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def listen(host: str, port: int) -> socket.socket:
    """Open the site's socket. The supervisor holds it, so connections wait through a restart."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = error.strerror.partition(" (while")[0] if error.strerror else error
        text = f"Can't listen on {host}, port {port}: {cause}."
        raise refusal("listen", text, options=("host", "port")) from None


def local_url(listener: socket.socket) -> str:
    """Return the address at which this machine reaches the socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def supervise(listener: socket.socket, queues: Sequence[str], on_ready: Callable[[], None]) -> None:
    """Keep every child running until a signal says to stop."""
    stop = StopSignal()
    children = [
        Child(["web", "--descriptor", str(listener.fileno())], [listener.fileno()]),
        *(Child(["worker", "--queue", queue]) for queue in queues),
        Child(["sweeper"]),
    ]
    for child in children:
        child.start()
    try:
        ready = False
        while not stop.wait(0.2):
            if not ready and _is_ready(local_url(listener)):
                ready = True
                on_ready()
            for child in children:
                child.restart_if_dead()
    finally:
        _drain(children, stop)


def _is_ready(url: str) -> bool:
    try:
        headers = {"Host": "localhost"}
        return httpx.get(f"{url}/healthz", headers=headers, timeout=2, trust_env=False).is_success
    except httpx.HTTPError:
        return False


def _drain(children: list[Child], stop: StopSignal) -> None:
    """Stop the children, letting their running work finish unless a second signal comes.

    The sweeper later recovers any job that was cut off.
    """
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + DRAIN_SECONDS
    while stop.count < 2 and time.monotonic() < deadline:
        if all(child.process.poll() is not None for child in children):
            break
        time.sleep(0.05)
    for child in children:
        child.kill()
