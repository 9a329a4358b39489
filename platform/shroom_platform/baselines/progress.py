"""How far runs have come, for the organizers' page."""

from collections import Counter
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from shroom_platform.baselines.dispatch import UNDER_WAY
from shroom_platform.baselines.models import Baseline, Chunk, Run
from shroom_platform.baselines.runs import runs_for_boards
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.jobs.models import Progress, State
from shroom_platform.submissions.models import Entry

MOST_SHOWN = 60


@dataclass(frozen=True)
class RunSummary:
    """What a page says of one run. Its progress counts datapoints."""

    run: Run
    progress: Progress
    seconds: float
    devices: list[str]
    failed_models: list[str]
    fallbacks: dict[str, int]
    is_proxy: bool
    taken_off: list[Baseline]
    """The run's baselines that an organizer has taken off the boards, one for each name."""
    missing_from: tuple[str, ...] = ()
    """The phases on whose boards a finished run has no baseline, as their data is newer."""


def recent_runs(competition: Competition) -> list[RunSummary]:
    """Summarize the latest runs for the competition's boards, newest first."""
    boards = boards_of(competition)
    entries = Entry.objects.eligible().filter(phase__competition=competition, submission__team=None)
    present = set(entries.values_list("phase", "split", "submission__baseline__name"))
    shown = []
    superseded: set[tuple[int, str]] = set()
    for each in summaries_of(runs_for_boards(competition).order_by("-pk")):
        run = each.run
        names = [name for name in run.detectors if (run.track_id, name) not in superseded]
        superseded.update((run.track_id, name) for name in names)
        missing = tuple(
            board.phase.slug
            for board in boards
            if board.track == run.track
            and any((board.phase.pk, board.split.pk, name) not in present for name in names)
        )
        if missing and each.progress.status == State.DONE:
            incomplete = replace(each.progress, status="incomplete")
            shown.append(replace(each, progress=incomplete, missing_from=missing))
        else:
            shown.append(each)
    return shown


def summaries_of(runs: QuerySet[Run]) -> list[RunSummary]:
    """Summarize the first `MOST_SHOWN` of these runs."""
    shown = list(runs.select_related("track").prefetch_related("baselines")[:MOST_SHOWN])
    chunks: dict[int, list[Chunk]] = {run.pk: [] for run in shown}
    for chunk in Chunk.objects.filter(run__in=shown).defer("positions", "packed_result"):
        chunks[chunk.run_id].append(chunk)
    return [_summary(run, chunks[run.pk]) for run in shown]


def _summary(run: Run, chunks: list[Chunk]) -> RunSummary:
    status = run.state
    if status in UNDER_WAY:
        is_busy = any(chunk.state in (State.RUNNING, State.DONE) for chunk in chunks)
        status = "running" if is_busy or status != State.HELD else "waiting"
    fallbacks: Counter[str] = Counter()
    for baseline in run.baselines.all():
        if baseline.name == run.detectors[0]:  # detectors of one run count the same fallbacks
            fallbacks.update(baseline.fallbacks)
    taken_off = {each.name: each for each in run.baselines.all() if each.is_removed}
    if taken_off.keys() == set(run.detectors):
        status = "removed"
    done = sum(chunk.size for chunk in chunks if chunk.state == State.DONE)
    errors = list(dict.fromkeys(job.error for job in (run, *chunks) if job.error))
    return RunSummary(
        run=run,
        progress=Progress(status, done, sum(chunk.size for chunk in chunks), errors),
        seconds=sum(chunk.seconds for chunk in chunks),
        devices=sorted({chunk.device for chunk in chunks if chunk.device}),
        failed_models=sorted({c.model for c in chunks if c.state == State.FAILED and c.model}),
        fallbacks=dict(fallbacks),
        is_proxy=any(baseline.is_proxy for baseline in run.baselines.all()),
        taken_off=list(taken_off.values()),
    )
