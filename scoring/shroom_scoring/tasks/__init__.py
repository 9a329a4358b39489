"""Reading task files, and the built-in tasks, which are such files in `builtin/`."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from shroom_scoring.files import read_bytes
from shroom_scoring.files.encoding import decode
from shroom_scoring.files.settings import parse_toml
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.kinds.task import Task
from shroom_scoring.problems import Findings, listing, quote, refusal
from shroom_scoring.tasks.parser import task_from

__all__ = [
    "BUILT_IN",
    "Task",
    "TaskSource",
    "builtin_task",
    "is_built_in",
    "optional_task",
    "parse_task",
    "read_task",
    "stored_task",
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
    return parse_task(decode(read_bytes(path), findings), path.name)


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
    return task if task.metrics else replace(task, metrics=kind_of(task).usual_metrics)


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
