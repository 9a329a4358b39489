"""Printing figures beside their targets."""

import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """Call `work`, and return its result and the seconds that it took."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def peak_gigabytes(usage: resource.struct_rusage | None = None) -> float:
    """Return the peak memory in a record of resource usage, by default this process's."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * bytes_per_unit / 1e9


def measured(command: list[str], env: dict[str, str]) -> tuple[float, float]:
    """Run a command that must succeed, and return its seconds and its peak gigabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, peak_gigabytes(usage)


class Report:
    """Prints figures as they are measured, and remembers whether any missed its target."""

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
        """Print a figure beside the published one, and judge it if a tolerance is given."""
        line = f"  {name:<52}{value:>8.4f}  paper {published:.4f}  {value - published:+.4f}"
        if tolerance is not None:
            met = abs(value - published) <= tolerance
            line += f"  within {tolerance:g}: {self._verdict(met)}"
        print(line, flush=True)

    def _judge(self, name: str, value: float, unit: str, target: str, met: bool) -> None:
        self.figure(name, value, f"{unit:<3} target {target}: {self._verdict(met)}")

    def _verdict(self, met: bool) -> str:
        """Return the word for a target's outcome, and count it if it was missed."""
        if met:
            return "met"
        self._missed += 1
        return "MISSED"

    def end(self) -> None:
        """Exit, with status 1 if any target was missed."""
        sys.exit(1 if self._missed else 0)
