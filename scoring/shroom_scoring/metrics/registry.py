"""Finding metrics: the built-in ones, and those that packages add under `shroom.metrics`."""

import inspect
import logging
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from shroom_scoring.metrics import (
    Metric,
    characters,
    classes,
    confusion,
    detection,
    numbers,
    spearman,
)

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "shroom.metrics"

_BUILT_IN: dict[tuple[str, str], Metric] = {
    (metric.kind, metric.name): metric
    for family in (characters, classes, confusion, detection, numbers, spearman)
    for metric in family.METRICS
}
"""One name can serve several kinds, with a metric of its own for each."""

logger = logging.getLogger(__name__)


def metric_named(name: str, kind: str) -> Metric:
    """Return a kind's metric. If there is none of that name, the result says why it is `missing`.

    A task that uses only built-in metrics loads no package.
    """
    found = _find(name, kind)
    return found or missing_metric(name, "no installed package provides it")


def metrics_of(kind: str) -> list[Metric]:
    """Return every metric that can score a kind of task, by name."""
    names = {name for _, name in _BUILT_IN} | set(_entry_points())
    found = (_find(name, kind) for name in sorted(names))
    return [metric for metric in found if metric and not metric.missing]


def _find(name: str, kind: str) -> Metric | None:
    if (kind, name) in _BUILT_IN:
        return _BUILT_IN[kind, name]
    if name in _entry_points() and (added := _load(_entry_points()[name])).kind in (kind, ""):
        return added
    return None


@cache
def _entry_points() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points  # slow to import, and most tasks never need it

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}


def _load(entry: "EntryPoint") -> Metric:
    """Load a package's `Metric`, or make one of its plain function."""
    try:
        provided = entry.load()
    except Exception as error:
        logger.exception("The metric %s can't be loaded.", entry.name)
        return missing_metric(entry.name, f"its package fails to load ({type(error).__name__})")
    if isinstance(provided, Metric):
        return replace(provided, name=entry.name, title=provided.title or entry.name)
    if not callable(provided):
        return missing_metric(entry.name, f"{entry.value} is neither a function nor a Metric")
    return Metric(
        name=entry.name,
        compute=provided,
        title=entry.name,
        description=(inspect.getdoc(provided) or "").partition("\n")[0],
        version=entry.dist.version if entry.dist else "1",
    )


def missing_metric(name: str, reason: str) -> Metric:
    """Return what stands in for a metric that can't be computed here."""
    return Metric(name, name, f"It is undefined, as {reason}.", version="", missing=reason)
