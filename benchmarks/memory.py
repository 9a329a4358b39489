"""The memory of a running site's processes, on Linux."""

import re
from pathlib import Path

import psutil


def family(supervisor: psutil.Process, *roles: str) -> list[psutil.Process]:
    """The children of `shroom serve` with one of these words in their command, and theirs."""
    children = supervisor.children(recursive=True)
    return [child for child in children if set(roles) & set(child.cmdline())]


def megabytes(processes: list[psutil.Process], measure: str) -> float:
    return float(sum(getattr(each.memory_full_info(), measure) for each in processes)) / 1e6


def forget_peaks(processes: list[psutil.Process]) -> None:
    for each in processes:
        Path(f"/proc/{each.pid}/clear_refs").write_text("5")


def peak_megabytes(process: psutil.Process) -> float:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6
