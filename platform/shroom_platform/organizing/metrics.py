"""Changing a competition's metrics or groups, with a preview of what that does to its boards."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace

from django.db import transaction

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.scores import queue_rescoring
from shroom_platform.common.plans import Effects, Plan, Preview, consequence
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import groups_of
from shroom_platform.organizing.competitions import save_competition
from shroom_platform.organizing.imports.corrections import (
    criterion_previews,
    moves_preview,
    rank_moves,
)
from shroom_platform.organizing.own_metrics import check_may_store
from shroom_platform.submissions.models import Entry
from shroom_scoring.kinds.task import OwnMetric
from shroom_scoring.problems import quote, refusal
from shroom_scoring.tasks import read_task


def _with_metrics(competition: Competition, keys: Mapping[str, object]) -> Competition:
    """Return an unsaved copy of the competition with these keys of its task changed.

    If the task's leading metrics change, `ranked_by` is cleared, since it would override them.
    """
    changed = copy(competition)
    changed.task = read_task(competition.task.as_dict() | dict(keys))
    keeps_its_own = changed.ranking == competition.ranking
    if changed.kind.metrics.ranking != competition.kind.metrics.ranking or not keeps_its_own:
        changed.ranked_by = []
    return changed


def plan_metrics(
    competition: Competition,
    names: Sequence[str],
    by: User | None,
    *,
    probabilities: bool | None = None,
) -> Plan[None]:
    """Plan to give the competition these metrics, which queues its scores to be computed again.

    `probabilities` says whether systems give those from now on. None leaves that as it is.
    """
    keys: dict[str, object] = {"metrics": list(names)}
    if probabilities is not None:
        keys["probabilities"] = probabilities
    return _plan("Change the metrics", competition, lambda: keys, by)


def plan_own_metric(
    competition: Competition, name: str, metric: OwnMetric | None, by: User | None
) -> Plan[None]:
    """Plan to add or replace one of the task's own metrics, or with None to remove it.

    A new one goes on the boards after the others.
    """

    def keys() -> dict[str, object]:
        task = competition.task
        own = {key: each for key, each in task.own_metrics.items() if metric or key != name}
        names = [each for each in task.metrics if metric or each != name]
        if metric:
            names += [] if name in own else [name]
            for key, other in own.items():  # metrics that share a file get its new code alike
                if other.file_name == metric.file_name:
                    own[key] = replace(other, code=metric.code)
            own[name] = metric
        return {"metrics": names, "metric": {key: asdict(each) for key, each in own.items()}}

    return _plan(f"{'Save' if metric else 'Remove'} the metric {name}", competition, keys, by)


def plan_groups(competition: Competition, column: str, by: User | None) -> Plan[None]:
    """Plan to resample the datapoints by their groups in a column, or with "" one by one."""

    def keys() -> dict[str, object]:
        roles = competition.task.as_dict()["fields"] | {"group": column}
        return {"fields": {role: name for role, name in roles.items() if name or role != "group"}}

    kind, splits = _with_metrics(competition, keys()).kind, Split.objects.of(competition)
    if column and splits and not any(groups_of(split.version, kind) for split in splits):
        raise refusal("no-groups", f"No split has a column {quote(column)} to group by.")
    return _plan("Change the groups", competition, keys, by)


def _plan(
    title: str, competition: Competition, keys: Callable[[], Mapping[str, object]], by: User | None
) -> Plan[None]:
    def read() -> Effects:
        changed = _with_metrics(competition, keys())
        check_may_store(changed.task, competition, by)
        return _effects(competition, changed)

    return Plan(
        title=title,
        read=read,
        act=lambda: save_competition(_with_metrics(competition, keys()), by),
        lock=competition.lock,
        reload=[competition],
    )


def _effects(competition: Competition, changed: Competition) -> Effects:
    ranking = ", then ".join(metric.title for metric in changed.ranking)
    entries = Entry.objects.filter(submission__competition=competition)
    follows = []
    if entries.exists():
        text = "Stored uploads will be scored again, which uses no quota."
        follows.append(consequence("rescoring", text))
        if changed.kind.metrics.needs_probabilities > competition.kind.metrics.needs_probabilities:
            text = "Where an upload gave no probabilities, its labels count as 0 and 1."
            follows.append(consequence("probabilities", text))
    for phase in competition.phases.exclude(published_at=None):
        text = f"The official results of {phase} stay as they are, until you publish again."
        follows.append(consequence("published", text))
    change = f"Boards will be ranked by {ranking}."
    if (column := changed.kind.schema.group_column) != competition.kind.schema.group_column:
        drawn = f"whole groups by {quote(column)}" if column else "single datapoints"
        change = f"Intervals and tests will resample {drawn}."
    changes = [change]
    if changed.ranking[0].is_own and changed.ranking != competition.ranking and entries.exists():
        changes.append("How the ranks move shows only afterwards, as no page runs an own metric.")
    return Effects(
        changes=changes,
        consequences=follows,
        facts={"task": changed.task.as_toml(), "entries": entries.count()},
        previews=lambda: _moves(competition, changed),
    )


def _moves(competition: Competition, changed: Competition) -> list[Preview]:
    """Return how the ranks would move on each board that has teams. This scores every entry."""
    before, after = (
        (each.ranking, each.kind.metrics.criterion_rankings) for each in (competition, changed)
    )
    if before == after:
        return []
    previews = []
    for board in boards_of(competition):
        if board.split.entries.filter(phase=board.phase).exists():
            dataset = replace(dataset_for(OPERATOR, board.split), kind=changed.kind)
            if moves := rank_moves(board, dataset, changed.ranking):
                previews.append(moves_preview(board, moves, changed.ranking[0]))
            previews += criterion_previews(board, dataset)
    return previews


@transaction.atomic
def rescore_stale(competition: Competition, by: User) -> int:
    """Queue the scores that aren't of the present metrics, as after a plug-in's upgrade."""
    competition.lock()
    if count := queue_rescoring(Competition.objects.get(pk=competition.pk)):
        record(competition, by, "results", f"Queued scores to be computed again: {count:,}.")
    return count
