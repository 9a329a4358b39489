"""Starting, finishing and discarding selections."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Sum

from shroom_platform.accounts.models import User
from shroom_platform.annotation.criteria import Criteria
from shroom_platform.annotation.drawing import SUMMARIZATION, draw
from shroom_platform.annotation.models import VOTED, Item, Project, Selection
from shroom_platform.annotation.settling import BATCH, settle
from shroom_platform.audit.log import record
from shroom_platform.baselines.dispatch import advance
from shroom_platform.baselines.runs import cancel_run, create_run, cut, resume_run
from shroom_platform.datasets.models import Split
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_scoring.kinds.base import Kind
from shroom_scoring.problems import refusal
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices


def pools_of(project: Project) -> list[Split]:
    """The unlabelled splits."""
    return list(Split.objects.of(project.competition).filter(current__has_gold=False))


def has_summaries(kind: Kind, pools: Sequence[Split]) -> bool:
    """By the count of tasks where the kind has several, and otherwise by the first datapoint."""
    for pool in pools:
        first = pool.version.items.all()[0]
        tasks = pool.version.facet_counts.get("task") or [kind.example("", first.inputs).task]
        if SUMMARIZATION in tasks:
            return True
    return False


def start_selection(
    project: Project, pools: Sequence[Split], criteria: Criteria, by: User
) -> Selection:
    """Its detectors run on the pools like any baseline. The draw follows when they are done."""
    if criteria.drop_by and criteria.threshold is None:
        text = f"{criteria.drop_by} has no threshold of its own. Give the score to drop at."
        raise refusal("no-threshold", text)
    planned = []
    for name, model in {criteria.drop_by: "", criteria.scorer: criteria.model}.items():
        for pool in pools if name else ():
            group, choices = [detector_named(name)], RunChoices(model=model)
            cuts = cut(pool.track, group, [pool.version], choices)
            planned.append((pool.track, group, cuts, choices))
    with transaction.atomic():
        project.lock()
        check_none_unfinished(project)
        selection = project.selections.create(state=State.HELD, choices=asdict(criteria))
        selection.pools.set([pool.version for pool in pools])
        selection.runs.set([create_run(*arguments, by) for arguments in planned])
        text = f"Began to select {criteria.size:,} items from {', '.join(map(str, pools))}."
        record(project.competition, by, "gold", text)
        transaction.on_commit(advance)
    return selection


def check_none_unfinished(project: Project) -> None:
    if project.selections.exclude(state=State.DONE).exists():
        raise refusal("running", "A selection isn't done. Wait for it, or discard it.")


def release_ready_selections(**signal: Any) -> None:
    for selection in Selection.objects.filter(state=State.HELD):
        if not selection.runs.exclude(state=State.DONE).exists():
            lifecycle.release(selection)


def finish_selection(selection: Selection) -> None:
    project = selection.project
    items, summary = draw(selection)
    with transaction.atomic():
        project.lock()
        if lifecycle.finish(selection, summary=summary):
            Item.objects.bulk_create(items, BATCH)
            settle(project, [item.pk for item in items], are_new=True)


@transaction.atomic
def retry_selection(selection: Selection) -> None:
    for run in selection.runs.all():
        resume_run(run)
    lifecycle.retry(selection)


def has_votes(selection: Selection) -> bool:
    return selection.project.assignments.filter(item__selection=selection, stage__in=VOTED).exists()


@transaction.atomic
def discard_selection(selection: Selection, by: User) -> None:
    """Its outputs go back to the pool. No vote is ever deleted."""
    project = selection.project
    project.lock()
    if has_votes(selection):
        raise refusal("has-votes", "Its items have votes, so it can't be discarded.")
    for run in selection.runs.all():
        cancel_run(run)
    project.votes_missing -= selection.items.aggregate(n=Sum("votes_missing", default=0))["n"]
    project.save(update_fields=["votes_missing"])
    selection.delete()
    record(project.competition, by, "gold", "Discarded a selection.")
