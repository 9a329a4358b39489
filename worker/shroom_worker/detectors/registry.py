"""Finding detectors: each module of `builtin`, and other packages' entry points."""

import logging
import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from shroom_scoring.problems import quote, refusal
from shroom_worker.detectors import builtin
from shroom_worker.detectors.base import Detector, Needs

ENTRY_POINTS = "shroom.detectors"

logger = logging.getLogger(__name__)


@cache
def all_detectors() -> dict[str, Detector]:
    """Return every installed detector by name, leaving out plug-ins that fail to load."""
    found: dict[str, Detector] = {}
    for module in pkgutil.iter_modules(builtin.__path__):
        for detector in import_module(f"{builtin.__name__}.{module.name}").DETECTORS:
            found[detector.name] = detector
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            detector = entry.load()()
            if not isinstance(detector, Detector) or not detector.method or detector.name in found:
                raise TypeError("it must be a Detector with a method and a name of its own")
            found[detector.name] = detector
        except Exception as error:  # noqa: BLE001 - another package's fault must not stop the site
            logger.warning("The detector %s is left out: %r", entry.value, error)
    return {detector.name: detector for detector in sorted(found.values(), key=_listing_order)}


def _listing_order(detector: Detector) -> tuple[bool, int, str]:
    """Sort the detectors that need least first, and ensembles last."""
    return bool(detector.members), list(Needs).index(detector.needs), detector.name


def detector_named(name: str) -> Detector:
    """Return the detector with this name, or refuse with a list of those installed."""
    if detector := all_detectors().get(name):
        return detector
    known = ", ".join(all_detectors())
    raise refusal("no-detector", f"There is no baseline {quote(name)}. Installed here: {known}.")
