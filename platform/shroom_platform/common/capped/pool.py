"""Calling a function in one of a few capped processes, which start when needed and are reused.

An organizer's file is tried out in one of them before the web process reads it.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from shroom_platform.common.capped import child
from shroom_platform.common.capped.child import caps
from shroom_scoring.files import read_tables
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, Refused, refusal

T = TypeVar("T")

Kept = Mapping[Hashable, Callable[[], Any]]
"""Functions that load large arguments, by key. A process is sent each once, and keeps it."""

PROCESSES = 2
PATIENCE_SECONDS = 0.5
"""How long a call waits for a busy process before another is started, which takes about as long."""
MOST_UNUSED_KEPT = 64

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own allocator reserves more than the cap
    "RUST_BACKTRACE": "0",  # a library that is out of memory would hang while it prints one
}


class Ended(Exception):
    """The process ended without answering. `status` is its exit status, or None if it was late."""

    def __init__(self, status: int | None) -> None:
        self.status = status


class _Process:
    def __init__(
        self, environment: Mapping[str, str] = os.environ, folder: str | None = None
    ) -> None:
        paths = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-m", child.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env={**environment, **_ENVIRONMENT, "PYTHONPATH": paths},
            process_group=0,  # Ctrl-C is for the parent, which finishes its uploads first
        )
        self.numbers: dict[Hashable, int] = {}

    def call(self, function: Callable[..., T], kept: Kept, arguments: tuple[Any, ...]) -> T:
        new = {key: load() for key, load in kept.items() if key not in self.numbers}
        self.numbers |= {key: number for number, key in enumerate(new, len(self.numbers))}
        request = (list(new.values()), [self.numbers[key] for key in kept], function, arguments)
        assert self.popen.stdin
        assert self.popen.stdout
        try:
            pickle.dump(request, self.popen.stdin, pickle.HIGHEST_PROTOCOL)
            self.popen.stdin.flush()
            answer: tuple[T, Exception | None] = pickle.load(self.popen.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self.stop()
            raise Ended(self.popen.returncode) from None
        except BaseException:
            # The process may have read only a part of the request, so it can't be used again.
            self.stop()
            raise
        result, error = answer
        if error:
            raise error
        return result

    def suits(self, kept: Kept) -> bool:
        """Whether the process is running, and keeps few values that this call doesn't need."""
        return self.popen.poll() is None and len(self.numbers) <= len(kept) + MOST_UNUSED_KEPT

    def stop(self) -> None:
        self.popen.kill()
        self.popen.wait()
        self.close_pipes()

    def close_pipes(self) -> None:
        for pipe in filter(None, (self.popen.stdin, self.popen.stdout)):
            with suppress(BrokenPipeError):
                pipe.close()


class Pool:
    def __init__(self) -> None:
        self._processes: list[_Process] = []
        self._idle: queue.LifoQueue[_Process] = queue.LifoQueue()
        self._lock = threading.Lock()

    def call(self, function: Callable[..., T], *arguments: Any, kept: Kept | None = None) -> T:
        """Return `function(kept values, *arguments)`, or raise `Refused` if it hits its caps.

        The function sets the caps with `child.caps`, and its module must not import Django.
        """
        kept = kept or {}
        process = self._take()
        try:
            # Try twice, since something other than this file may have ended the process.
            for _ in range(2):
                if not process.suits(kept):
                    process = self._replace(process)
                with suppress(Ended):
                    return process.call(function, kept, arguments)
                if process.popen.returncode == -child.OUT_OF_TIME:
                    raise _too_costly("time")
            raise _too_costly("memory")
        except MemoryError:
            raise _too_costly("memory") from None
        finally:
            self._idle.put(process)

    def warm_up(self) -> None:
        """Start the first process, without waiting for it."""
        self._grow_to(1)

    def _take(self) -> _Process:
        self.warm_up()
        with suppress(queue.Empty):
            return self._idle.get(timeout=PATIENCE_SECONDS)
        self._grow_to(PROCESSES)
        return self._idle.get()

    def _grow_to(self, count: int) -> None:
        with self._lock:
            while len(self._processes) < count:
                self._processes.append(_Process())
                self._idle.put(self._processes[-1])

    def _replace(self, old: _Process) -> _Process:
        old.stop()
        new = _Process()
        with self._lock:
            self._processes[self._processes.index(old)] = new
        return new

    def stop(self) -> None:
        """End the processes. Later calls start new ones."""
        for process in self._processes:
            process.stop()

    def disown(self) -> None:
        """Forget the processes after a fork, since they answer to the parent."""
        for process in self._processes:
            process.close_pipes()
        self._processes, self._idle, self._lock = [], queue.LifoQueue(), threading.Lock()


def call_once(function: Callable[..., T], *arguments: Any, seconds: float) -> T:
    """Make a call as `Pool.call` does, in a new process that is ended after it or after `seconds`.

    The process starts in an empty folder and gets none of the site's settings. Raises `Ended`.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        process = _Process({"PATH": os.environ.get("PATH", ""), "HOME": folder}, folder)

        def end_with_its_children() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.popen.pid, signal.SIGKILL)

        deadline = time.monotonic() + seconds
        timer = threading.Timer(seconds, end_with_its_children)
        timer.start()
        try:
            return process.call(function, {}, arguments)
        except Ended as ended:
            raise Ended(ended.status if time.monotonic() < deadline else None) from None
        finally:
            timer.cancel()
            end_with_its_children()
            process.stop()


def _too_costly(resource: str) -> Refused:
    text = (
        f"Checking this file takes more {resource} than the site allows, and far more than its "
        "data should need. Leave out the files, rows and fields that aren't needed."
    )
    return refusal("too-costly", text)


CAPPED = Pool()
atexit.register(CAPPED.stop)
os.register_at_fork(after_in_child=CAPPED.disown)


_MEMORY_PER_MEGABYTE_UNPACKED = 8
_MEGABYTES_UNPACKED_PER_SECOND = 4


def refuse_if_too_costly(content: bytes, limits: Limits) -> None:
    """Refuse a file that costs more to read than the largest honest one. Other faults pass."""
    CAPPED.call(_read, content, limits)


def _read(kept: list[Any], content: bytes, limits: Limits) -> None:
    largest = replace(
        limits,
        check_mb=limits.check_mb + _MEMORY_PER_MEGABYTE_UNPACKED * limits.unpacked_mb,
        check_seconds=limits.check_seconds + limits.unpacked_mb // _MEGABYTES_UNPACKED_PER_SECOND,
    )
    with caps(largest):
        read_tables(content, "", (), limits, Findings())
