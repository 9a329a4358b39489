"""What scoring returns."""

from collections.abc import Callable, Sequence
from dataclasses import InitVar, dataclass, field, replace
from typing import Any

from shroom_scoring.predictions.display import html_table, with_interval
from shroom_scoring.problems import Problem

Rows = list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Result:
    metrics: dict[str, float | None]
    """Each metric's value by its name. An undefined one is None, and a warning says why."""
    intervals: dict[str, tuple[float, float] | None]
    """Each metric's 95% interval, from resampling the datapoints."""
    warnings: tuple[Problem, ...]
    signature: str
    """The metrics' versions and the data's hash. Scores with the same one are comparable."""
    tracks: dict[str, "Result"] = field(default_factory=dict)
    """Each track's own result, if there are several. `metrics` then holds their means."""
    _datapoints: InitVar[Callable[[], Rows]] = list
    """This is no field, so that `asdict` and comparisons don't take in the whole split."""

    def __post_init__(self, _datapoints: Callable[[], Rows]) -> None:
        vars(self)["_datapoints"] = _datapoints

    def by_datapoint(self) -> Rows:
        """Return a row for each datapoint, with its wrong labels and each metric that is a mean."""
        rows: Rows = vars(self)["_datapoints"]()
        return rows

    def with_datapoints(self, datapoints: Callable[[], Rows]) -> "Result":
        return replace(self, _datapoints=datapoints)

    def with_warnings(self, warnings: Sequence[Problem]) -> "Result":
        return replace(self, warnings=tuple(warnings), _datapoints=vars(self)["_datapoints"])

    def cells(self) -> list[str]:
        """Return each metric's value with its interval, as text."""
        return [with_interval(value, self.intervals[name]) for name, value in self.metrics.items()]

    def _repr_html_(self) -> str:
        notes = [warning.description for warning in self.warnings]
        if not self.tracks:
            rows = list(zip(self.metrics, self.cells(), strict=True))
            return html_table(["Metric", "Score [95% interval]"], rows, notes)
        results = [*self.tracks.items(), ("Mean", self)]
        return html_table(["Track", *self.metrics], [[n, *r.cells()] for n, r in results], notes)
