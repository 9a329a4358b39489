"""The program of a capped process. It answers pickled calls until its input is closed."""

import gc
import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from shroom_scoring.limits import MEGABYTE, Limits
from shroom_scoring.problems import Refused

OUT_OF_TIME = signal.SIGPROF
"""The signal with which the kernel ends a process whose CPU time is up."""

_MOST_LEFT_OVER = 32 * MEGABYTE
_WAITING_FACTOR = 30
"""A call that hangs uses no CPU time, so it is ended after this many times as long by the clock."""


@contextmanager
def caps(limits: Limits) -> Iterator[None]:
    """Cap the memory and CPU time of a block. Only a call in a capped process may use this.

    Past the memory, `MemoryError` is raised. Past the time, the process ends, even inside C code.
    """
    usual, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    if size := _memory_in_use():
        cap = size + limits.check_mb * MEGABYTE
        if usual == resource.RLIM_INFINITY or cap < usual:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, ceiling))
    signal.setitimer(signal.ITIMER_PROF, limits.check_seconds)
    signal.setitimer(signal.ITIMER_REAL, _WAITING_FACTOR * limits.check_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (usual, ceiling))


def _memory_in_use() -> int:
    """Return the bytes that count against the cap, or 0 on a system other than Linux."""
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()


def _answer(function: Callable[..., Any], *arguments: Any) -> tuple[Any, Exception | None]:
    """Return the call's result, or the exception for the caller to raise."""
    try:
        return function(*arguments), None
    except Refused as refused:
        return None, Refused(*refused.problems)
    except MemoryError:
        return None, MemoryError()
    except Exception:  # noqa: BLE001 - the caller raises it, with this process's traceback
        return None, RuntimeError(traceback.format_exc())
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # how a library in Rust runs out of memory
            return None, MemoryError()
        raise


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer calls. End once failed ones have left much memory behind, so that caps don't creep."""
    kept: list[Any] = []
    in_use, left_over = _memory_in_use(), 0
    gc.disable()  # collecting while a file is parsed would only walk its values again and again
    while True:
        new, numbers, function, arguments = pickle.load(requests)
        kept += new
        before = _memory_in_use() if new else in_use  # without the arguments, where possible
        result, error = _answer(function, [kept[number] for number in numbers], *arguments)
        pickle.dump((result, error), replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        del arguments, result
        gc.collect(0)
        in_use = _memory_in_use()
        left_over += max(in_use - before, 0) if error else 0
        if left_over > _MOST_LEFT_OVER:
            return


if __name__ == "__main__":
    own_output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a plug-in prints must not get among the replies
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the parent has ended
        serve(sys.stdin.buffer, own_output)
    os._exit(0)
