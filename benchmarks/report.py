"""Printing figures beside their targets."""

import os
import platform
import resource
import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def peak_gigabytes(usage: resource.struct_rusage | None = None) -> float:
    """By default, of this process."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


class Report:
    def __init__(self, title: str) -> None:
        self._missed = 0
        machine = f"{os.cpu_count()} cores, {platform.machine()}"
        print(f"{title} ({machine}, Python {platform.python_version()})")

    def figure(self, name: str, value: float, unit: str = "") -> None:
        print(f"  {name:<62}{value:>10,.3f} {unit}", flush=True)

    def at_most(self, name: str, value: float, target: float, unit: str = "") -> None:
        self._judge(name, value, unit, f"at most {target:g}", value <= target)

    def at_least(self, name: str, value: float, target: float, unit: str = "") -> None:
        self._judge(name, value, unit, f"at least {target:g}", value >= target)

    def near(self, name: str, value: float, published: float, tolerance: float | None) -> None:
        """With no tolerance, the published figure is only shown."""
        line = f"  {name:<52}{value:>8.4f}  paper {published:.4f}  {value - published:+.4f}"
        if tolerance is not None:
            met = abs(value - published) <= tolerance
            self._missed += not met
            line += f"  within {tolerance:g}: {'met' if met else 'MISSED'}"
        print(line, flush=True)

    def _judge(self, name: str, value: float, unit: str, target: str, met: bool) -> None:
        self._missed += not met
        self.figure(name, value, f"{unit:<3} target {target}: {'met' if met else 'MISSED'}")

    def end(self) -> None:
        sys.exit(1 if self._missed else 0)
