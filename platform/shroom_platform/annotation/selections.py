"""Starting, finishing and discarding selections, and how far each has come."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import Sum

from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import VOTED, Item, Project, Selection
from shroom_platform.annotation.sampling import SUMMARIZATION, SelectionOptions, draw
from shroom_platform.annotation.votes import BATCH, settle
from shroom_platform.audit.log import record
from shroom_platform.baselines.dispatch import UNDER_WAY, advance_runs
from shroom_platform.baselines.models import Chunk, Worker
from shroom_platform.baselines.progress import summaries_of
from shroom_platform.baselines.runs import create_run, plan_chunks, restart, stop
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import tasks_in
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import Progress, State
from shroom_scoring.kinds.base import Kind
from shroom_scoring.problems import refusal
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.transport.app import CPU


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
        tasks = tasks_in(pool.version) or [kind.baselines.example("", first.inputs).task]
        if SUMMARIZATION in tasks:
            return True
    return False


def start_selection(
    project: Project, pools: Sequence[Split], options: SelectionOptions, by: User
) -> Selection:
    """Start the runs that score the pools. The items are drawn when those are done."""
    if options.drop_by and options.threshold is None:
        text = f"{options.drop_by} has no threshold of its own. Give the score to drop at."
        raise refusal("no-threshold", text)
    planned = []
    models = {options.drop_by: "", options.scorer: options.model}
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
        selection = project.selections.create(state=State.HELD, choices=asdict(options))
        selection.pools.set([pool.version for pool in pools])
        selection.runs.set([create_run(*arguments, by) for arguments in planned])
        text = f"Began to select {options.size:,} items from {', '.join(map(str, pools))}."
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


def plan_discarding(selection: Selection, by: User) -> Plan[None]:
    """Plan to delete a selection that has no votes."""

    def read() -> Effects:
        if has_votes(selection):
            raise refusal("has-votes", "Its items have votes, so it can't be discarded.")
        return Effects(consequences=[consequence("deletes", "Its outputs go back to the pool.")])

    return Plan(
        title="Discard the selection",
        read=read,
        act=lambda: _discard(selection, by),
        lock=selection.project.lock,
        reload=[selection],
    )


def _discard(selection: Selection, by: User) -> None:
    project = selection.project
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


@dataclass(frozen=True)
class SelectionSummary:
    """What a page says of one selection. Its progress counts the scores that it needs."""

    selection: Selection
    options: SelectionOptions
    progress: Progress
    queues_without_worker: list[str]
    has_votes: bool


def selection_summaries(project: Project) -> list[SelectionSummary]:
    """Summarize each of the project's selections, newest first."""
    summaries = []
    for each in project.selections.order_by("-pk"):
        options, progress = SelectionOptions(**each.choices), _progress(each)
        queues = _queues_without_worker(each) if progress.is_under_way else []
        summaries.append(SelectionSummary(each, options, progress, queues, has_votes(each)))
    return summaries


def _progress(selection: Selection) -> Progress:
    found = [] if selection.state == State.DONE else summaries_of(selection.runs.all())
    runs = [each.progress for each in found]
    status = State.RUNNING if selection.state in UNDER_WAY else selection.state
    if any(not run.is_under_way and run.status != State.DONE for run in runs):
        status = State.FAILED
    errors = [selection.error, *(error for run in runs for error in run.errors)]
    done, total = sum(run.done for run in runs), sum(run.total for run in runs)
    return Progress(status, done, total, list(dict.fromkeys(filter(None, errors))))


def _queues_without_worker(selection: Selection) -> list[str]:
    """Return the queues that the selection still needs, and on which nobody is listening."""
    chunks = Chunk.objects.filter(run__in=selection.runs.all()).exclude(state=State.DONE)
    needed = {CPU, *chunks.values_list("queue", flat=True)}
    return sorted(queue for queue in needed if not Worker.objects.names_on(queue))
