"""Running a task's own metric in a process of its own, so that it can't harm the worker."""

import gc
import signal
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Generic, TypeVar

from shroom_platform.common.capped.child import OUT_OF_TIME, caps
from shroom_platform.common.capped.pool import Ended, call_once
from shroom_scoring.limits import Limits
from shroom_scoring.metrics import Undefined

T = TypeVar("T")

START_SECONDS = 30
"""The time that a process has for starting, before the metric's own time begins."""
_LONGEST_TRACEBACK = 3_000


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What a call gave, or else why it gave nothing."""

    result: T | None = None
    reason: str = ""
    """The end of the sentence "It is undefined, as". Participants may read it."""
    traceback: str = ""
    """The error in full. It may quote the gold."""


def run_capped(call: Callable[[], T], limits: Limits, seconds: int) -> Outcome[T]:
    """Make a call of an `OwnScorer` in a new process, under caps on its memory and its time."""
    try:
        return call_once(_run, call, limits, seconds, seconds=START_SECONDS + seconds)
    except MemoryError:
        return Outcome(reason="it failed with MemoryError")
    except Ended as ended:
        if ended.status in (None, -OUT_OF_TIME, -signal.SIGALRM):
            return Outcome(reason=f"it took over {seconds:,} seconds")
        return Outcome(reason="its process ended without an answer")


def _run(kept: list[Any], call: Callable[[], T], limits: Limits, seconds: int) -> Outcome[T]:
    import_module("pandas")  # before the clock starts
    gc.enable()
    signal.alarm(seconds)  # this also ends a metric that only waits, and so uses no CPU time
    try:
        with caps(replace(limits, check_mb=limits.metric_mb, check_seconds=seconds)):
            return Outcome(call())
    except Undefined as reason:
        lines = traceback.format_exception(reason.__cause__) if reason.__cause__ else []
        return Outcome(reason=str(reason), traceback="".join(lines)[-_LONGEST_TRACEBACK:])
