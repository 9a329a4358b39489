"""Finding kinds: the built-in ones, and those that packages add under `shroom.kinds`."""

import logging
from functools import cache, cached_property, lru_cache
from pkgutil import resolve_name
from typing import NoReturn

from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.kinds.metrics import TaskMetrics
from shroom_scoring.kinds.task import Task
from shroom_scoring.metrics.registry import missing_metric
from shroom_scoring.problems import Findings, refusal

ENTRY_POINTS = "shroom.kinds"
_BUILT_IN = {
    "binary": "shroom_scoring.kinds.outputs.binary:Binary",
    "classes": "shroom_scoring.kinds.outputs.classes:Classes",
    "ratings": "shroom_scoring.kinds.outputs.ratings:Ratings",
    "spans": "shroom_scoring.kinds.spans.kind:Spans",
    "words": "shroom_scoring.kinds.words.kind:Words",
}

logger = logging.getLogger(__name__)


class MissingKind(Kind):
    """Stands in for a kind whose package is gone, so that its competitions' pages still open."""

    def refuse(self) -> NoReturn:
        text = f'No installed package provides the kind "{self.name}". An admin must install it.'
        raise refusal("missing-kind", text)

    def read_gold(self, table: Table, findings: Findings) -> NoReturn:
        self.refuse()

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> NoReturn:
        self.refuse()

    def sample_predictions(self) -> list[Fields]:
        return []

    @cached_property
    def metrics(self) -> TaskMetrics:
        reason = f'no installed package provides the kind "{self.name}"'
        missing = tuple(missing_metric(name, reason) for name in self.task.metrics)
        return TaskMetrics(self.task, missing, self.criteria, self._pairings)


@lru_cache(256)
def kind_of(task: Task) -> Kind:
    """Return the object that reads, checks, writes and scores a task's files."""
    return (kind_class(task.kind_name) or MissingKind)(task)


def kind_names() -> list[str]:
    return sorted({*_BUILT_IN, *_added()})


def kind_class(name: str) -> type[Kind] | None:
    """Return the class of a kind, or None if no installed package provides it."""
    if name in _BUILT_IN:
        built_in: type[Kind] = resolve_name(_BUILT_IN[name])
        return built_in
    return _added().get(name)


@cache
def _added() -> dict[str, type[Kind]]:
    """Load the packages' kinds. One that fails to load is logged and left out."""
    from importlib.metadata import entry_points  # slow to import, and most tasks never need it

    kinds = {}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            provided = entry.load()
            if not issubclass(provided, Kind):
                raise TypeError(f"{entry.value} is not a Kind.")
            kinds[entry.name] = provided
        except Exception:
            logger.exception("The kind %s can't be loaded.", entry.name)
    return kinds
