"""Finding kinds: the built-in ones, and those that packages add under `shroom.kinds`."""

import logging
from functools import cache
from pkgutil import resolve_name

from shroom_scoring.kinds.base import Kind

ENTRY_POINTS = "shroom.kinds"
_BUILT_IN = {
    "binary": "shroom_scoring.kinds.binary:Binary",
    "spans": "shroom_scoring.kinds.spans:Spans",
    "words": "shroom_scoring.kinds.words:Words",
}

logger = logging.getLogger(__name__)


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
