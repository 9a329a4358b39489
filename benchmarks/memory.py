"""The memory of a running site's processes, on Linux."""

import re
from pathlib import Path

import psutil


def processes_of(supervisor: psutil.Process, *roles: str) -> list[psutil.Process]:
    """Return the processes of `shroom serve` that have these roles, with all that they started."""
    names = [f"shroom {role}" for role in roles]
    children = [child for child in supervisor.children() if child.name() in names]
    return [each for child in children for each in (child, *child.children(recursive=True))]


def megabytes(processes: list[psutil.Process], measure: str) -> float:
    """Return the processes' total memory by one of psutil's measures, such as `rss` or `pss`."""
    return float(sum(getattr(each.memory_full_info(), measure) for each in processes)) / 1e6


def forget_peaks(processes: list[psutil.Process]) -> None:
    """Reset the peak memory that Linux has recorded for each process."""
    for each in processes:
        Path(f"/proc/{each.pid}/clear_refs").write_text("5")


def peak_megabytes(process: psutil.Process) -> float:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6
