"""Reading task files, and the built-in tasks, which are such files in `builtin/`."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from shroom_scoring.files import read_bytes
from shroom_scoring.files.cells import storable_text
from shroom_scoring.files.encoding import decode
from shroom_scoring.files.settings import parse_toml
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.kinds.task import LocalMetric, Task
from shroom_scoring.problems import Findings, listing, quote, refusal
from shroom_scoring.tasks.parser import own_metric_faults, task_from

__all__ = [
    "BUILT_IN",
    "Task",
    "TaskSource",
    "builtin_task",
    "is_built_in",
    "optional_task",
    "parse_task",
    "read_code",
    "read_task",
    "stored_task",
    "with_files_in",
]

BUILT_IN = ("frank", "mu-shroom", "shroom-cap", "shroom-visions", "ragtruth", "shroom-2024")
"""The built-in tasks, in the order in which they are tried on a dataset file."""

TaskSource = Task | Mapping[str, Any] | str | os.PathLike[str]
"""A task, the content of a task file, a built-in task's name, or the path of a task file."""


def read_task(source: TaskSource) -> Task:
    """Return a checked task, or raise `Refused` with all its faults."""
    if isinstance(source, Task):
        return source
    if isinstance(source, Mapping):
        return _checked(source, Findings())
    if source in BUILT_IN:
        return builtin_task(str(source))
    path = Path(source)
    if not path.suffix and not os.path.exists(path):  # noqa: PTH110 (it takes any text)
        raise _unknown(str(source), "is neither a file nor")
    findings = Findings().about(path.name)
    return with_files_in(path.parent, parse_task(decode(read_bytes(path), findings), path.name))


def with_files_in(folder: Path, task: Task) -> Task:
    """Give a task's own metrics the code of their files in a folder on the user's own disk.

    A task that carries a metric's code needs no such file, but then the metric doesn't run offline.
    """
    metrics = dict(task.own_metrics)
    for name, own in task.own_metrics.items():
        path, findings = folder / own.file_name, Findings().about(own.file_name)
        if own.code and not path.exists():
            continue
        metrics[name] = LocalMetric(**asdict(replace(own, code=read_code(read_bytes(path)))))
        if own.code not in ("", metrics[name].code):
            findings.fault("bad-task", f"It differs from the code under [metric.{name}]. Keep one.")
        for text in own_metric_faults(metrics[name]):
            findings.fault("bad-task", text)
        findings.refuse_if_faulty()
    return replace(task, own_metrics=metrics) if metrics else task


def read_code(content: bytes) -> str:
    """Return a Python file's text as a task stores it, so that its hash is the same everywhere."""
    return storable_text(decode(content, Findings()).replace("\r\n", "\n"))


def optional_task(source: TaskSource | None) -> Task | None:
    """Read a task if one was given. None stands for the built-in one that the data fits."""
    return read_task(source) if source else None


def parse_task(text: str, file: str = "") -> Task:
    """Return the checked task in a task file's text, or under `[task]` in a competition file's."""
    document = parse_toml(text, file)
    table = document.get("task")
    return _checked(table if isinstance(table, dict) else document, Findings().about(file))


def _checked(settings: Mapping[str, Any], findings: Findings) -> Task:
    from shroom_scoring.tasks.parser import check_task  # built-in tasks need no check

    task = task_from(settings, findings)
    findings.refuse_if_faulty()
    check_task(task, findings)
    findings.refuse_if_faulty()
    # Once stored, it must keep its metrics even if the kind's usual ones change.
    return replace(task, metrics=tuple(metric.name for metric in kind_of(task).metrics.plain))


@lru_cache(256)
def stored_task(text: str) -> Task:
    """Return a task that was checked before, even if its kind or a metric is now uninstalled."""
    return task_from(tomllib.loads(text), Findings())


@cache
def builtin_task(name: str) -> Task:
    if name not in BUILT_IN:
        raise _unknown(name, "is not")
    return stored_task((Path(__file__).parent / "builtin" / f"{name}.toml").read_text("utf-8"))


def is_built_in(task: Task) -> bool:
    """Whether a task is a built-in one, unchanged."""
    return task.name in BUILT_IN and task == builtin_task(task.name)


def _unknown(name: str, is_not: str) -> Exception:
    text = f"{quote(name)} {is_not} a built-in task. Those are {listing(sorted(BUILT_IN))}."
    return refusal("unknown-task", text)
