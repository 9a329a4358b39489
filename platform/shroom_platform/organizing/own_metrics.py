"""Who may change a task's own metrics. They are code that the site runs, so only an admin may."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_scoring.kinds.task import OwnMetric, Task
from shroom_scoring.problems import listing, refusal


def as_stored(task: Task, competition: Competition | None) -> Task:
    """Return a task as the competition would store it.

    A task file names its metrics' files without holding them. Such a metric keeps the code that the
    competition has for its function, so that the same task file can be sent again.
    """
    stored = competition.task.own_metrics.values() if competition else ()
    known = {each.function: each.code for each in stored}
    metrics = {
        name: OwnMetric(**asdict(replace(each, code=each.code or known.get(each.function, ""))))
        for name, each in task.own_metrics.items()
    }
    return replace(task, own_metrics=metrics) if metrics else task


def check_may_store(task: Task, competition: Competition | None, by: User | None) -> None:
    """Refuse a task that adds, changes or drops an own metric, unless an admin sends it.

    `by` is None for a command run on the server.
    """
    before = competition.task.own_metrics if competition else {}
    after = as_stored(task, competition).own_metrics
    changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if changed and by and not by.is_superuser:
        text = (
            f"The task's own metrics are code, so only an admin can add, change or remove "
            f"{listing(changed)}. Ask an admin, or leave the [metric] tables as the site has them."
        )
        raise refusal("admin-only", text)


def audit_lines(before: Task | None, after: Task) -> Iterator[str]:
    """Yield a line for each own metric whose code was added, changed or removed."""
    old = before.own_metrics if before else {}
    for name in old.keys() - after.own_metrics.keys():
        yield f"Removed the task's own metric {name}, which had the hash {old[name].digest}."
    for name, metric in after.own_metrics.items():
        if metric.code and (name not in old or old[name].digest != metric.digest):
            code = metric.code.strip().replace("\n", " ¶ ")
            yield f"The metric {name} now runs {metric.function}, hash {metric.digest}: {code}"
