"""What scoring returns."""

from dataclasses import dataclass

from shroom_scoring.problems import Problem


@dataclass(frozen=True, kw_only=True)
class Result:
    metrics: dict[str, float | None]
    """Each metric's value by its name. An undefined one is None, and a warning says why."""
    intervals: dict[str, tuple[float, float] | None]
    """Each metric's 95% interval, from resampling the datapoints."""
    warnings: tuple[Problem, ...]
    signature: str
    """The metrics' versions and the data's hash. Scores with the same one are comparable."""
