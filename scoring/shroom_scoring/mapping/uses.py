"""What an organizer chooses for each column of a file, and the task that those choices make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from shroom_scoring.kinds.criteria import Value
from shroom_scoring.kinds.task import Task
from shroom_scoring.mapping.columns import Column
from shroom_scoring.metrics import VOTES, Metric
from shroom_scoring.metrics.registry import metrics_of
from shroom_scoring.problems import Findings, listing, quote, refusal
from shroom_scoring.tasks import read_task

PRIVATE, PUBLIC, LABEL = "private", "public", "label"
_CLASS_KEYS = ("label", "class", "type", "label_type", "category")


@dataclass(frozen=True)
class Use:
    """What one column is for."""

    role: str
    """A role of the task's `[fields]`, or else `PRIVATE`, `PUBLIC` or `LABEL`."""
    criterion: str = ""
    """The criterion that a label answers. Of several such columns, any that says yes is enough."""
    answers: Mapping[Value, bool] = field(default_factory=dict)
    """Whether each of a label's values means yes."""


def task_from(
    columns: Sequence[Column],
    uses: Mapping[str, Use],
    metrics: Sequence[str],
    *,
    probabilities: bool = False,
) -> Task:
    """Return the task that the uses describe, or raise `Refused` with what doesn't fit together."""
    by_role: dict[str, list[Column]] = {}
    for column in columns:
        by_role.setdefault(uses[column.name].role, []).append(column)
    public, labels = by_role.pop(PUBLIC, []), by_role.pop(LABEL, [])
    by_role.pop(PRIVATE, None)
    _check_roles(by_role, labels, uses)

    fields = {role: column.name for role, [column] in by_role.items()}
    settings: dict[str, Any] = {
        "metrics": list(metrics),
        "public": [column.name for column in public],
        "fields": {"id": ""} | fields,
    }
    if "spans" in by_role:
        settings |= {"kind": "spans", **_classes(by_role["spans"][0])}
    else:
        criteria = _criteria(labels, uses)
        settings |= {"kind": "binary", "probabilities": probabilities, "criteria": criteria}
    return read_task(settings)


def offered_metrics(columns: Sequence[Column]) -> list[Metric]:
    """Return the metrics that a task on these columns might have, the likeliest first."""
    offered: dict[str, Metric] = {}
    if any(column.spans for column in columns):
        offered |= _led_by("spans", "iou_any", "cor_summed")
    for name, metric in _led_by("binary", "macro_f1", "accuracy").items():
        offered.setdefault(name, metric)
    return [metric for metric in offered.values() if VOTES not in metric.needs]


def _led_by(kind_name: str, *first: str) -> dict[str, Metric]:
    metrics = {metric.name: metric for metric in metrics_of(kind_name)}
    return {name: metrics[name] for name in first} | metrics


def _check_roles(
    by_role: Mapping[str, list[Column]], labels: Sequence[Column], uses: Mapping[str, Use]
) -> None:
    findings = Findings()
    for role, columns in by_role.items():
        if len(columns) > 1:
            names = listing(column.name for column in columns)
            findings.fault("task", f"Only one column can be the {role}, and {names} are chosen.")
    if "output" not in by_role:
        findings.fault("task", "Choose the column that holds the output to be judged.")
    if ("spans" in by_role) == bool(labels):
        findings.fault("task", "Choose the gold: either columns of labels, or one of spans.")
    for column in labels:
        if undecided := [str(v) for v in column.values if v not in uses[column.name].answers]:
            text = f"Say whether {listing(undecided)} in {quote(column.name)} means yes or no."
            findings.fault("task", text)
    findings.refuse_if_faulty()


def _criteria(labels: Sequence[Column], uses: Mapping[str, Use]) -> list[dict[str, Any]]:
    """Return a criterion for each name that the label columns were given."""
    criteria: dict[str, dict[str, Any]] = {}
    for column in labels:
        use = uses[column.name]
        empty = {"name": use.criterion, "field": [], "yes": [], "no": []}
        criterion = criteria.setdefault(use.criterion, empty)
        criterion["field"].append(column.name)
        for value, is_yes in use.answers.items():
            values = criterion["yes" if is_yes else "no"]
            if value not in values:
                values.append(value)
    for name, criterion in criteria.items():
        if not (criterion["yes"] and criterion["no"]):
            text = (
                f"The criterion {quote(name)} needs a value that means yes and one that means no."
            )
            raise refusal("task", text)
    return list(criteria.values())


def _classes(column: Column) -> dict[str, Any]:
    """Return the keys that give a task the classes which the column's spans have, if any."""
    for key in _CLASS_KEYS:
        names = [span.get(key) for span in column.spans]
        if names and all(isinstance(name, str) for name in names):
            by_folded = {str(name).casefold(): name for name in reversed(names)}
            return {"class_key": key, "classes": [by_folded[name] for name in sorted(by_folded)]}
    return {}
