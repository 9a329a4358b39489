"""Changing a competition's metrics, with a preview of what that does to its boards."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

from django.db import transaction

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.scores import queue_rescoring
from shroom_platform.common.plans import Effects, Plan, Preview, consequence
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.organizing.competitions import save_competition
from shroom_platform.organizing.imports.corrections import moves_preview, rank_moves
from shroom_platform.submissions.models import Entry
from shroom_scoring.tasks import read_task


def _with_metrics(competition: Competition, keys: Mapping[str, object]) -> Competition:
    """Return an unsaved copy of the competition with these keys of its task changed.

    Its own `ranked_by` is dropped if the metrics that lead the list change, or it would hide that.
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
    return Plan(
        title="Change the metrics",
        read=lambda: _effects(competition, _with_metrics(competition, keys)),
        act=lambda: save_competition(_with_metrics(competition, keys), by),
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
    return Effects(
        changes=[f"Boards will be ranked by {ranking}."],
        consequences=follows,
        facts={"task": changed.task.as_toml(), "entries": entries.count()},
        previews=lambda: _moves(competition, changed),
    )


def _moves(competition: Competition, changed: Competition) -> list[Preview]:
    """Return how the ranks would move on each board that has teams. This scores every entry."""
    if changed.ranking == competition.ranking:
        return []
    previews = []
    for board in boards_of(competition):
        if board.split.entries.filter(phase=board.phase).exists():
            dataset = replace(dataset_for(OPERATOR, board.split), kind=changed.kind)
            if moves := rank_moves(board, dataset, changed.ranking):
                previews.append(moves_preview(board, moves, changed.ranking[0]))
    return previews


@transaction.atomic
def rescore_stale(competition: Competition, by: User) -> int:
    """Queue the scores that aren't of the present metrics, as after a plug-in's upgrade."""
    competition.lock()
    if count := queue_rescoring(Competition.objects.get(pk=competition.pk)):
        record(competition, by, "results", f"Queued scores to be computed again: {count:,}.")
    return count
