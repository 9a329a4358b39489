"""Starting a site's processes, keeping them running, and telling them when to end.

Each child is a fork of the supervisor, so the code is imported once and its memory is shared.
"""

import ctypes
import gc
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from pathlib import Path

from django.db import connections

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1


class StopSignal:
    """Counts Ctrl-C, SIGTERM and SIGHUP, so that a loop can end between two rounds."""

    def __init__(self) -> None:
        self.count = 0
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup, it stays ignored
            signal.signal(signal.SIGHUP, self._note)

    def _note(self, *_: object) -> None:
        self.count += 1

    def wait(self, seconds: float) -> bool:
        """Sleep unless a signal has come already, and return whether the loop should stop."""
        if not self.count:
            time.sleep(seconds)
        return self.count > 0


def end_with_parent(parent: int) -> None:
    """Have Linux stop this process when its parent ends, even if the parent is killed."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        if os.getppid() != parent:
            sys.exit(1)


DRAIN_SECONDS = 35
RESTART_SECONDS = 2
CHECK_SECONDS = 0.2


@dataclass
class Child:
    """A process that the supervisor starts, and restarts if it ends."""

    role: str
    run: Callable[[], None]
    process: BaseProcess = field(init=False)
    started: float = field(init=False)

    def start(self) -> None:
        self.started = time.monotonic()
        connections.close_all()  # a connection must not cross a fork
        fork = multiprocessing.get_context("fork")
        self.process = fork.Process(target=self._run_in_child, args=[os.getpid()])
        # Until the child has dropped the supervisor's handlers, they would swallow a signal.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def _run_in_child(self, supervisor: int) -> None:
        os.setpgid(0, 0)  # Ctrl-C reaches the supervisor alone, which passes it on
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        end_with_parent(supervisor)
        with suppress(OSError):  # only Linux has this file, which names a process in `ps -e`
            Path("/proc/self/comm").write_text(f"shroom {self.role}")
        self.run()

    def restart_if_dead(self) -> None:
        status = self.process.exitcode
        if status is not None and time.monotonic() > self.started + RESTART_SECONDS:
            logger.warning("The %s process ended with status %s. Restarting it.", self.role, status)
            self.kill()
            self.start()

    def kill(self) -> None:
        """End the child and whatever it has started."""
        assert self.process.pid
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()


def supervise(children: Sequence[Child], on_start: Callable[[], bool] = lambda: True) -> None:
    """Keep every child running until a signal says to stop.

    Once the children are started, `on_start` is called again and again until it returns True.
    """
    stop = StopSignal()
    gc.freeze()  # searching the shared objects for garbage would copy them into each child
    for child in children:
        child.start()
    try:
        has_started = on_start()
        while not stop.wait(CHECK_SECONDS):
            has_started = has_started or on_start()
            for child in children:
                child.restart_if_dead()
    finally:
        _drain(children, stop)


def _drain(children: Sequence[Child], stop: StopSignal) -> None:
    """Stop the children, letting their running work finish unless a second signal comes.

    The sweeper later recovers any job that was cut off.
    """
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + DRAIN_SECONDS
    while stop.count < 2 and time.monotonic() < deadline:
        if all(child.process.exitcode is not None for child in children):
            break
        time.sleep(0.05)
    for child in children:
        child.kill()
