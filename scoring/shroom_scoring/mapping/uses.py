"""What an organizer chooses for each column of a file, and the task that those choices make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from shroom_scoring.files.nesting import is_within
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.criteria import Value, value_key
from shroom_scoring.kinds.outputs.binary import YesOrNo
from shroom_scoring.kinds.outputs.classes import OneOfClasses
from shroom_scoring.kinds.outputs.ratings import Rating
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.kinds.task import Task
from shroom_scoring.mapping.columns import Column
from shroom_scoring.metrics import VOTES, Metric
from shroom_scoring.metrics.registry import metrics_of
from shroom_scoring.problems import Findings, listing, quote, refusal
from shroom_scoring.tasks import read_task

PRIVATE, PUBLIC, ROWS, KEPT = "private", "public", "rows", "kept"
"""Uses that are no roles. `KEPT` is any use by the present task that the others can't express."""
LABEL, CLASSES, RATING, SPANS = "label", "classes", "rating", "spans"
KINDS = {LABEL: "binary", CLASSES: "classes", RATING: "ratings", SPANS: "spans"}
"""The kind of task that each use of a column as gold makes."""
_FIRST_METRICS = {
    "binary": ["macro_f1", "accuracy"],
    "classes": ["macro_f1", "accuracy"],
    "ratings": ["spearman", "pearson"],
    "spans": ["iou_any", "cor_summed"],
}
_CLASS_KEYS = ("label", "class", "type", "label_type", "category")

Settings = dict[str, Any]


@dataclass(frozen=True)
class Use:
    """What one column is for."""

    role: str
    """A role of the task's `[fields]`, or one of the uses above. Several have spaces between."""
    criterion: str = ""
    """The criterion that the column answers. If several answer one, any yes among them counts."""
    answers: Mapping[Value, bool] = field(default_factory=dict)
    """Whether each value of a label, or each class, marks a fault."""
    higher: str = ""
    """What a higher rating means, as a task file says it."""


Uses = Mapping[str, Use]
"""The use of each column, by its name."""


def uses_in(task: Task, columns: Sequence[Column]) -> dict[str, Use]:
    """Return what a task uses each of a file's columns for."""
    return {column.name: _gold_use(task, column) or _input_use(task, column) for column in columns}


def _gold_use(task: Task, column: Column) -> Use | None:
    for criterion in task.criteria:
        if plain_name(column.name) not in map(plain_name, (*criterion.field, criterion.votes)):
            continue
        if isinstance(criterion, Rating):
            return Use(RATING, criterion.name, higher=criterion.higher)
        if isinstance(criterion, YesOrNo | OneOfClasses) and column.values:
            read = {v: answer for v in column.values if (answer := criterion.read(v)) is not None}
            if isinstance(criterion, YesOrNo):
                return Use(LABEL, criterion.name, {v: bool(each) for v, each in read.items()})
            faults = list(map(criterion.read, criterion.hallucinated))
            answers = {value: each in faults for value, each in read.items() if faults}
            return Use(CLASSES, criterion.name, answers)
    return None


def _input_use(task: Task, column: Column) -> Use:
    schema = kind_of(task).schema
    named = [
        *(("id", name) for name in schema.id_columns if not schema.ignores_ids),
        *((role, name) for role, name in task.fields.items() if role != "id"),
        *((PUBLIC, name) for name in task.public),
        (ROWS, task.rows),
    ]
    roles = [role for role, name in named if plain_name(name) == plain_name(column.name)]
    is_read = schema.knows(column.name) and plain_name(column.name) != "id"
    return Use(" ".join(roles) or (KEPT if is_read else PRIVATE))


def task_from(
    columns: Sequence[Column],
    uses: Uses,
    metrics: Sequence[str],
    *,
    probabilities: bool = False,
    present: Task | None = None,
) -> Task:
    """Return the task that the uses describe, or raise `Refused` with what doesn't fit together.

    It starts from the `present` task, and keeps every setting that the uses don't change, even for
    columns that this file lacks.
    """
    kind_name = kind_chosen(use.role for use in uses.values()) or (
        present.kind_name if present else ""
    )
    if present and present.kind_name != kind_name:
        present = None
    _check(columns, uses, is_new=present is None)
    before = uses_in(present, columns) if present else {}
    settings: Settings = present.as_dict() if present else {"kind": kind_name, "fields": {"id": ""}}
    _set_roles(settings, _by_role(before), _by_role(uses))
    _set_criteria(settings, columns, before, uses)
    if kind_name != "spans" or present:
        settings["probabilities"] = probabilities
    else:
        settings |= _classes(next(each for each in columns if uses[each.name].role == SPANS))
    return read_task(settings | {"metrics": list(metrics)})


def kind_chosen(roles: Iterable[str]) -> str:
    """Return the kind of task that columns with these roles make, or "" if none is gold."""
    return next((KINDS[role] for role in roles if role in KINDS), "")


def offered_metrics(
    columns: Sequence[Column], kind_name: str, present: Task | None
) -> list[Metric]:
    """Return the metrics that a task on these columns might have, the likeliest first."""
    if present and kind_name in ("", present.kind_name):
        metrics = kind_of(replace(present, probabilities=True)).metrics
        return list({each.name: each for each in (*metrics.plain, *metrics.offered())}.values())
    kind_name = kind_name or KINDS[LABEL]
    has_votes = any(column.depth and column.values for column in columns)
    by_name = {each.name: each for each in metrics_of(kind_name)}
    in_order = {name: by_name[name] for name in _FIRST_METRICS[kind_name]} | by_name
    return [each for each in in_order.values() if has_votes or VOTES not in each.needs]


def gold_roles_for(column: Column) -> list[str]:
    """Return the types of gold that a column's values could be."""
    fits = {
        LABEL: column.values,
        CLASSES: column.values,
        RATING: column.is_numeric,
        SPANS: column.spans,
    }
    return [role for role, does_fit in fits.items() if does_fit]


def _by_role(uses: Uses) -> dict[str, list[str]]:
    by_role: dict[str, list[str]] = {}
    for name, use in uses.items():
        for role in use.role.split():
            by_role.setdefault(role, []).append(name)
    return by_role


def _check(columns: Sequence[Column], uses: Uses, *, is_new: bool) -> None:
    findings, by_role = Findings(), _by_role(uses)
    for role, names in by_role.items():
        if len(names) > 1 and role not in (PRIVATE, PUBLIC, KEPT, "id", LABEL, CLASSES, RATING):
            text = f"Only one column can be the {role}, and {listing(names)} are chosen."
            findings.fault("task", text)
    if is_new and "output" not in by_role:
        findings.fault("task", "Choose the column that holds the output to be judged.")
    gold = by_role.keys() & KINDS.keys()
    if len(gold) > 1 or (is_new and not gold):
        text = "Choose the gold, all of one type: yes-or-no labels, classes, ratings or spans."
        findings.fault("task", text)
    for column in columns:
        use = uses[column.name]
        undecided = [str(value) for value in column.values if value not in use.answers]
        if undecided and (use.role == LABEL or (use.role == CLASSES and use.answers)):
            text = f"Say whether {listing(undecided)} in {quote(column.name)} means yes or no."
            findings.fault("task", text)
    findings.refuse_if_faulty()


def _set_roles(
    settings: Settings, before: Mapping[str, list[str]], after: Mapping[str, list[str]]
) -> None:
    """Write those roles into a task's settings whose columns have changed."""
    for role in {**before, **after}:
        old, new = before.get(role, []), after.get(role, [])
        if old == new or role in (PRIVATE, KEPT, LABEL, CLASSES, RATING):
            continue
        if role == PUBLIC:
            gone = set(map(plain_name, old))
            kept = [name for name in settings.get("public", ()) if plain_name(name) not in gone]
            settings["public"] = kept + new
        elif role == ROWS:
            settings["rows"] = "".join(new)
        elif new or role == "id":
            settings["fields"][role] = new if len(new) > 1 else "".join(new)
        else:
            del settings["fields"][role]


def _set_criteria(settings: Settings, columns: Sequence[Column], before: Uses, after: Uses) -> None:
    """Write those criteria into a task's settings whose columns or values have changed."""
    tables = {table["name"]: table for table in settings.pop("criteria", ())}
    answering = (LABEL, CLASSES, RATING)
    chosen = [use for use in (*before.values(), *after.values()) if use.role in answering]
    for name in dict.fromkeys(use.criterion for use in chosen):
        old, new = (
            {
                key: use
                for key, use in uses.items()
                if use.role in answering and use.criterion == name
            }
            for uses in (before, after)
        )
        if not new:
            del tables[name]
        elif old != new:
            own = [(column, new[column.name]) for column in columns if column.name in new]
            tables[name] = _criterion(
                tables.get(name, {"name": name}), own, settings.get("rows", "")
            )
    if tables:
        settings["criteria"] = list(tables.values())


def _criterion(table: Settings, own: Sequence[tuple[Column, Use]], rows: str) -> Settings:
    """Return a criterion's table with these columns. A column of lists holds its votes."""
    is_stored, table, (_, use) = "field" in table, dict(table), own[0]
    votes = [each.name for each, _ in own if each.depth > bool(rows and is_within(each.name, rows))]
    if fields := [column.name for column, _ in own if column.name not in votes]:
        table["field"] = fields
    if votes:
        table["votes"] = votes[0]
        # The votes have the column name that the label would get, so the label needs another.
        if plain_name(votes[0]) == plain_name(use.criterion):
            table.setdefault("field", f"{use.criterion}_majority")
    if use.role == RATING:
        return table | {"higher": use.higher}
    answers = {value: is_fault for _, each in own for value, is_fault in each.answers.items()}
    if use.role == CLASSES:
        values = sorted((value for column, _ in own for value in column.values), key=str)
        return table | {
            "classes": _once([*table.get("classes", ()), *values]),
            "hallucinated": _meaning(True, table.get("hallucinated", ()), answers),
        }
    for key, usual in (("yes", YesOrNo.yes), ("no", YesOrNo.no)):
        table[key] = _meaning(key == "yes", table.get(key, usual if is_stored else ()), answers)
        if not table[key]:
            name = quote(use.criterion)
            text = f"The criterion {name} needs a value that means yes and one that means no."
            raise refusal("task", text)
    return table


def _meaning(answer: bool, listed: Sequence[Value], answers: Mapping[Value, bool]) -> list[Value]:
    """Return the values that mean yes, or those that mean no.

    They are the values that the task lists, less any now given the other answer, and then those
    that the organizer chose for this answer.
    """
    others = {value_key(value) for value, each in answers.items() if each != answer}
    kept = [value for value in listed if value_key(value) not in others]
    return _once([*kept, *(value for value, each in answers.items() if each == answer)])


def _once(values: Sequence[Value]) -> list[Value]:
    """Leave out each value that a task can't tell from an earlier one."""
    firsts: dict[object, Value] = {}
    for value in values:
        firsts.setdefault(value_key(value), value)
    return list(firsts.values())


def _classes(column: Column) -> Settings:
    """Return the keys that give a task the classes which the column's spans have, if any."""
    for key in _CLASS_KEYS:
        names = [span.get(key) for span in column.spans]
        if names and all(isinstance(name, str) for name in names):
            by_folded = {str(name).casefold(): name for name in reversed(names)}
            return {"class_key": key, "classes": [by_folded[name] for name in sorted(by_folded)]}
    return {}
