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
from shroom_platform.baselines.dispatch import advance_runs
from shroom_platform.baselines.runs import create_run, plan_chunks, restart, stop
from shroom_platform.datasets.models import Split
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_scoring.kinds.base import Kind
from shroom_scoring.problems import refusal
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices


def pools_of(project: Project) -> list[Split]:
    """Return the splits that items can be selected from, which are the unlabelled ones."""
    return list(Split.objects.of(project.competition).filter(current__has_gold=False))


def has_summaries(kind: Kind, pools: Sequence[Split]) -> bool:
    """Whether any of the pools holds summaries.

    A pool's counts of tasks tell, where the kind has several tasks. Otherwise its first datapoint
    does.
    """
    for pool in pools:
        first = pool.version.items.all()[0]
        tasks = pool.version.facet_counts.get("task") or [kind.example("", first.inputs).task]
        if SUMMARIZATION in tasks:
            return True
    return False


def start_selection(
    project: Project, pools: Sequence[Split], criteria: Criteria, by: User
) -> Selection:
    """Start the runs that score the pools. The items are drawn when those are done."""
    if criteria.drop_by and criteria.threshold is None:
        text = f"{criteria.drop_by} has no threshold of its own. Give the score to drop at."
        raise refusal("no-threshold", text)
    planned = []
    models = {criteria.drop_by: "", criteria.scorer: criteria.model}
    for name, model in models.items():
        if not name:
            continue
        for pool in pools:
            group, choices = [detector_named(name)], RunChoices(model=model)
            chunks = plan_chunks(pool.track, group, [pool.version], choices)
            planned.append((pool.track, group, chunks, choices))
    with transaction.atomic():
        project.lock()
        check_none_unfinished(project)
        selection = project.selections.create(state=State.HELD, choices=asdict(criteria))
        selection.pools.set([pool.version for pool in pools])
        selection.runs.set([create_run(*arguments, by) for arguments in planned])
        text = f"Began to select {criteria.size:,} items from {', '.join(map(str, pools))}."
        record(project.competition, by, "gold", text)
        transaction.on_commit(advance_runs)
    return selection


def check_none_unfinished(project: Project) -> None:
    """Refuse if any of the project's selections isn't done."""
    if project.selections.exclude(state=State.DONE).exists():
        raise refusal("running", "A selection isn't done. Wait for it, or discard it.")


def release_ready_selections(**signal: Any) -> None:
    """Queue the draw of each selection whose runs are all done."""
    for selection in Selection.objects.filter(state=State.HELD):
        if not selection.runs.exclude(state=State.DONE).exists():
            lifecycle.release(selection)


def finish_selection(selection: Selection) -> None:
    """Draw a selection's items, store them, and offer them to annotators."""
    project = selection.project
    items, summary = draw(selection)
    with transaction.atomic():
        project.lock()
        if lifecycle.finish(selection, summary=summary):
            Item.objects.bulk_create(items, BATCH)
            settle(project, [item.pk for item in items], are_new=True)


@transaction.atomic
def retry_selection(selection: Selection, by: User) -> None:
    """Restart a selection's stopped runs and its failed draw, and log it if there were any."""
    restarted = [run for run in selection.runs.all() if restart(run)]
    if restarted or selection.state == State.FAILED:
        lifecycle.retry(selection)
        record(selection.project.competition, by, "gold", "Retried a selection.")


def has_votes(selection: Selection) -> bool:
    return selection.project.assignments.filter(item__selection=selection, stage__in=VOTED).exists()


@transaction.atomic
def discard_selection(selection: Selection, by: User) -> None:
    """Delete a selection, so that its outputs go back to the pool. One with votes is refused."""
    project = selection.project
    project.lock()
    if has_votes(selection):
        raise refusal("has-votes", "Its items have votes, so it can't be discarded.")
    for run in selection.runs.all():
        stop(run)
    project.votes_missing -= selection.items.aggregate(n=Sum("votes_missing", default=0))["n"]
    project.save(update_fields=["votes_missing"])
    selection.delete()
    record(project.competition, by, "gold", "Discarded a selection.")


def keep_pools(instance: Split, **_: object) -> None:
    """Refuse to delete a split that a selection draws from. It receives `pre_delete`."""
    if Selection.objects.filter(pools__split=instance).exists():
        text = f"Items to annotate come from {instance}, so it stays. Discard its selections first."
        raise refusal("in-use", text)
