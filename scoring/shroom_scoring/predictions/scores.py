"""Scoring checked predictions against the gold, as a whole and on each datapoint."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from html import escape
from statistics import fmean
from typing import Any

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.predictions.files import Predictions
from shroom_scoring.problems import Findings, Problem, quote
from shroom_scoring.uncertainty.resamples import Metrics, Resampled, resample


def with_interval(value: float | None, interval: Sequence[float] | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.4f} [{interval[0]:.4f}, {interval[1]:.4f}]" if interval else f"{value:.4f}"


def html_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], warnings: Iterable[str] = ()
) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    notes = "".join(f"<p>Warning: {escape(warning)}</p>" for warning in warnings)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{notes}"


Rows = list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Result:
    metrics: dict[str, float | None]
    """Each metric's value by its name. An undefined one is None, and a warning says why."""
    intervals: dict[str, tuple[float, float] | None]
    """Each metric's 95% interval, from resampling the datapoints or their groups."""
    warnings: tuple[Problem, ...]
    signature: str
    """The metrics' versions and the data's hash. Scores with the same one are comparable."""
    tracks: dict[str, "Result"] = field(default_factory=dict)
    """Each track's own result, if there are several. `metrics` then holds their means."""
    _datapoints: InitVar[Callable[[], Rows]] = list
    """Makes the rows of `by_datapoint`. It isn't a field, so `asdict` and `==` ignore it."""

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


def evaluate_with_resamples(
    kind: Kind,
    gold: Mapping[str, Fields],
    predictions: Predictions,
    content_hash: str,
    groups: Mapping[str, str | None] | None = None,
) -> tuple[Result, Resampled]:
    """Score on every item of `gold`, and also return the resamples for comparing two scores.

    `groups` has each item's group, if the data has groups. Items that `gold` lacks are left out.
    """
    findings = Findings()
    if groups is None and (column := kind.schema.group_column):
        text = (
            f"The gold has no {quote(column)} to group its datapoints by. They are resampled one "
            "by one, so intervals may be too narrow and p-values too small."
        )
        findings.warn("no-groups", text)
    predicted = [predictions[key] for key in gold]
    grouped = [groups[key] for key in gold] if groups else None
    resampled = resample(
        kind.metrics, list(gold.values()), predicted, content_hash, findings, grouped
    )
    result = Result(
        metrics=resampled.metrics,
        intervals=resampled.intervals,
        warnings=findings.warnings,
        signature=signature_of(kind, content_hash, is_grouped=groups is not None),
    )
    return result, resampled


def signature_of(kind: Kind, content_hash: str, is_grouped: bool = False) -> str:
    """Return the signature of a score, which names its metrics' versions, groups and data."""
    parts = [f"{metric.name}:{metric.version}" for metric in kind.metrics]
    if is_grouped:
        parts.append(f"groups:{kind.schema.group_column}")
    return "|".join([f"kind:{kind.name}", *parts, f"data:{content_hash[:12]}"])


def scores_by_datapoint(dataset: Dataset, predictions: Predictions, whole: Metrics) -> list[Fields]:
    """Return each datapoint's row number, id, wrong labels, and part in the metrics of `whole`."""
    kind, gold = dataset.kind, list(dataset.gold.values())
    predicted = [predictions[key] for key in dataset.gold]
    rows: list[Fields] = [
        {"row": number, "id": item.inputs.get("id")} for number, item in enumerate(dataset.items, 1)
    ]
    for criterion in kind.criteria:
        judged = kind.analysis(criterion).judge(gold, predicted)
        if judged.is_empty:
            continue
        for row, errors in zip(rows, judged.sum_by_item(judged.wrong), strict=True):
            row[f"{kind.metrics.prefix(criterion)}errors"] = int(errors)
    alone = [
        kind.metrics.evaluate([g], [p], Findings()) for g, p in zip(gold, predicted, strict=True)
    ]
    for name, value in whole.items():
        values = [each.get(name) for each in alone]
        if _is_mean_of(value, values):
            for row, own in zip(rows, values, strict=True):
                row[name] = own
    return rows


def _is_mean_of(value: float | None, values: list[float | None]) -> bool:
    """Whether a metric is a mean over datapoints. Others, such as F1, say nothing of one."""
    defined = [each for each in values if each is not None]
    return value is not None and len(defined) == len(values) and math.isclose(fmean(defined), value)
