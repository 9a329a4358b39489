"""Baseline detectors, the models that they run on, and the Celery app.

The names in `__all__` are the public interface. Submodules are internal and may change.
"""

from shroom_scoring.kinds.baselines import Example
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.runs.offline import detect
from shroom_worker.summaries import Summary, Word, summarize

__all__ = ["Context", "Detector", "Example", "Needs", "Summary", "Word", "detect", "summarize"]
