"""Read, check and score predictions for hallucination-detection tasks.

The names in `__all__` are the public interface. Submodules are internal and may change.
"""

from typing import TYPE_CHECKING, Any

from shroom_scoring.analysis.comparisons import Comparison
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.base import Kind
from shroom_scoring.limits import Limits
from shroom_scoring.metrics import Metric, Undefined
from shroom_scoring.offline import compare, load, score, validate
from shroom_scoring.predictions.scores import Result
from shroom_scoring.problems import Problem, Refused

if TYPE_CHECKING:
    from shroom_scoring.client.site import Client

__all__ = [
    "Client",
    "Comparison",
    "Judged",
    "Kind",
    "Limits",
    "Metric",
    "Problem",
    "Refused",
    "Result",
    "Undefined",
    "compare",
    "load",
    "score",
    "validate",
]


def __getattr__(name: str) -> Any:
    """Import the client when it is first asked for, so that scoring starts without it."""
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from shroom_scoring.client.site import Client

    return Client
