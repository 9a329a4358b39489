"""The jobs that score an entry and update its team's standing, also after the metrics change."""

import time
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, Q, QuerySet

from shroom_platform.boards.models import MetricRun, Resamples, Rescoring
from shroom_platform.boards.resamples import pack_resamples, replace_resamples
from shroom_platform.boards.standings import count_new_scores
from shroom_platform.common.compression import unpack_json
from shroom_platform.competitions.models import Competition, Part, Phase
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.portions import hash_of_part, portion_of
from shroom_platform.datasets.store import groups_of
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import Progress, State
from shroom_platform.submissions.models import Entry, Score
from shroom_platform.submissions.queue import score_entries
from shroom_scoring.kinds.base import Kind
from shroom_scoring.predictions.scores import evaluate_with_resamples, signature_of
from shroom_scoring.problems import Problem
from shroom_scoring.uncertainty.resamples import RESAMPLES, Resampled

BATCH_SECONDS, LARGEST_BATCH = 0.25, 32
"""About how long a batch of scores takes to evaluate, and the most that it has."""

Outcome = tuple[dict[str, Any], Resampled]
"""A score's `Score.RESULTS`, and its resamples."""


def compute_score(score: Score) -> None:
    """Compute and store the score on its phase's live part, and refresh the team's standing.

    Any other parts are left to a later job, so this one reads no private gold into its outcome.
    Storing costs more than evaluating, so it then does a batch of those that wait on its board.
    """
    entry = score.entry = _entry_of(score)
    start = time.perf_counter()
    outcome = _evaluate(entry, score, entry.phase.live_part)
    most = min(int(BATCH_SECONDS / (time.perf_counter() - start)), LARGEST_BATCH)
    _store(entry, {score: outcome})
    _compute_batch(score, most)


def _compute_batch(first: Score, most: int) -> None:
    """Compute and store scores that are of the same board, version and priority as `first`."""
    entry, outcomes = first.entry, {}
    alike = Score.objects.select_related("entry").filter(
        version=first.version_id,
        entry__phase=entry.phase_id,
        entry__checked_against=entry.checked_against_id,
    )
    with lifecycle.taken_along(alike, most) as batch:
        deadline = time.perf_counter() + 4 * BATCH_SECONDS  # in case they are slower than the first
        with suppress(Exception):  # the score that raised it will do so again in its own attempt
            for score in takewhile(lambda _: time.perf_counter() < deadline, batch):
                score.version = first.version
                score.entry.phase, score.entry.split = entry.phase, entry.split
                outcomes[score] = _evaluate(score.entry, score, entry.phase.live_part)
        if outcomes:
            _store(entry, outcomes)


@transaction.atomic
def _store(entry: Entry, outcomes: dict[Score, Outcome]) -> None:
    """Store new scores of one version on an entry's board, unless they have lost their lease."""
    competition, phase = entry.split.track.competition, entry.phase
    kind, locked = competition.kind, competition.lock_and_reload()
    done = [score for score, (fields, _) in outcomes.items() if lifecycle.finish(score, **fields)]
    if not done:
        return
    Resamples.objects.bulk_create(pack_resamples(each.pk, kind, outcomes[each][1]) for each in done)
    for score in done:
        _queue_own_metrics(score, kind, None, outcomes[score][0])
    count_new_scores(locked, [score.entry for score in done])
    # The metrics may have changed while these scores were being computed.
    if phase.is_divided or done[0].signature != _signature(locked.kind, done[0].version, phase):
        lifecycle.enqueue([Rescoring(score=score) for score in done])


def recompute_score(job: Rescoring) -> None:
    """Give a finished score the values of its competition's present metrics, on every part."""
    score, entry = job.score, _entry_of(job.score)
    competition, phase = entry.split.track.competition, entry.phase
    parts = [Part.PRIVATE, Part.WHOLE] if phase.is_divided else []
    if not parts or score.signature != _signature(competition.kind, score.version, phase):
        parts.append(phase.live_part)
    found = {phase.other_part(part): _evaluate(entry, score, part) for part in parts}
    others = {part: fields for part, (fields, _) in found.items() if part}
    with transaction.atomic():
        locked = competition.lock_and_reload()
        if not lifecycle.finish(job):
            return
        for part, (fields, resampled) in found.items():
            replace_resamples(score.pk, competition.kind, resampled, part)
            score.metric_runs.filter(part=part or "").delete()
            _queue_own_metrics(score, competition.kind, part, fields)
        own = found[None][0] if None in found else {}
        Score.objects.filter(pk=score.pk).update(other_parts=others or None, **own)
        if own:
            count_new_scores(locked, [entry])
        else:
            # The live score didn't change, and keeping a finished job would tell the boards that it
            # had.
            job.delete()


def _queue_own_metrics(score: Score, kind: Kind, part: Part | None, fields: dict[str, Any]) -> None:
    """Queue the task's own metrics for a part that has just got its other values."""
    if fields["item_count"]:
        lifecycle.enqueue(
            [
                MetricRun(score=score, part=part or "", metric=each.name, digest=each.version)
                for each in kind.metrics.own
            ]
        )


def score_afresh(phase: Phase) -> None:
    """Drop an unpublished phase's scores and queue new ones, as its parts have moved.

    Call it under the lock. Failed scores stay, so that their refunds do.
    """
    Score.objects.filter(entry__phase=phase).exclude(state=State.FAILED).delete()
    entries = phase.entries.filter(is_outdated=False).exclude(scores__version=F("split__current"))
    score_entries(entries.select_related("split__current").defer("packed"))


def _signature(kind: Kind, version: SplitVersion, phase: Phase, part: Part | None = None) -> str:
    """Return the signature that a score on this part, or else on the live one, would get now."""
    part = part or phase.live_part
    content_hash = hash_of_part(version, kind, phase.effective_share, part)
    signature = signature_of(kind, content_hash, groups_of(version, kind) is not None)
    return signature if content_hash == version.content_hash else f"{signature}|part:{part}"


def _entry_of(score: Score) -> Entry:
    """Return the score's entry, and give the score its version if that is the split's current."""
    entries = Entry.objects.select_related("phase", "split__track__competition", "split__current")
    entry = entries.get(pk=score.entry_id)
    if entry.split.current_id == score.version_id:
        score.version = entry.split.version
    return entry


def _evaluate(entry: Entry, score: Score, part: Part) -> Outcome:
    """Score the entry on a part of the score's version."""
    kind, version = entry.split.kind, score.version
    portion = portion_of(version, kind, entry.phase.effective_share, part)
    if portion.gold:
        predictions, groups = unpack_json(entry.packed), groups_of(version, kind)
        result, resampled = evaluate_with_resamples(
            kind, portion.gold, predictions, portion.content_hash, groups
        )
        warnings = result.warnings
    else:
        names = [metric.name for metric in kind.metrics]
        nothing = {name: np.full(RESAMPLES, np.nan) for name in names}
        resampled = Resampled(dict.fromkeys(names), nothing, {}, 0)
        warnings = (Problem(code="undefined", text=f"No datapoint is in {part.label}."),)
    fields = {
        "metrics": resampled.metrics,
        "intervals": resampled.intervals,
        "signature": _signature(kind, version, entry.phase, part),
        "warnings": [replace(each, file=str(entry.split)).as_dict() for each in warnings],
        "item_count": len(portion.gold),
    }
    return fields, resampled


UNFINISHED = (State.WAITING, State.RUNNING)
_LACKS_PARTS = Q(
    entry__phase__effective_share__gt=0,
    entry__phase__effective_share__lt=1,
    other_parts__isnull=True,
)


def _current_scores(competition: Competition) -> QuerySet[Score]:
    return Score.objects.filter(
        version__split__track__competition=competition,
        version=F("version__split__current"),
        state=State.DONE,
    )


def count_stale(competition: Competition, entries: QuerySet[Entry]) -> int:
    """Count those of the entries that aren't yet scored on every part with the present metrics."""
    return _stale_scores(competition).filter(entry__in=entries).count()


def _stale_scores(competition: Competition) -> QuerySet[Score]:
    """Return the scores on current versions whose signature isn't what it would be now.

    That happens when the organizers change the metrics or the groups, or a plug-in's version does.
    A score that lacks its other parts, or waits for one of the task's own metrics, is stale too.
    """
    boards = [board for board in boards_of(competition) if board.split.version.has_gold]
    signatures = [_signature(competition.kind, each.split.version, each.phase) for each in boards]
    unrun = MetricRun.objects.exclude(state=State.DONE).values("score")
    return _current_scores(competition).filter(
        ~Q(signature__in=signatures) | _LACKS_PARTS | Q(pk__in=unrun)
    )


def queue_rescoring(competition: Competition) -> int:
    """Queue a job for each stale score, and return their number. Call it under the lock.

    Earlier jobs are dropped, as one that is running may have read the metrics before they changed.
    """
    Rescoring.objects.filter(score__version__split__track__competition=competition).delete()
    stale = _stale_scores(competition).order_by("pk").values_list("pk", flat=True)
    jobs = [Rescoring(score_id=pk) for pk in stale]
    lifecycle.enqueue(jobs)
    return len(jobs)


def progress_of(competition: Competition) -> Progress:
    """Count the competition's scores, and those that are of its present metrics."""
    stale = _stale_scores(competition)
    jobs = Rescoring.objects.filter(score__in=stale)
    runs = MetricRun.objects.filter(score__in=stale)
    errors = jobs.filter(state=State.FAILED).values_list("error", flat=True).distinct()
    errors = errors.union(runs.filter(state=State.FAILED).values_list("error", flat=True))
    total = _current_scores(competition).count()
    is_running = any(each.filter(state__in=UNFINISHED).exists() for each in (jobs, runs))
    status = State.RUNNING if is_running else State.DONE
    return Progress(status, total - stale.count(), total, list(errors.order_by("error")[:3]))


def count_being_rescored(split: Split) -> int:
    """Count the split's scores that are waiting to be computed again."""
    waiting = Rescoring.objects.filter(state__in=UNFINISHED).values("score")
    return Score.objects.filter(~_LACKS_PARTS, pk__in=waiting, version=split.version).count()


def count_lacking_parts(board: Board) -> int:
    """Count the board's scores that are so far only on the public part."""
    scores = Score.objects.filter(version=board.split.version, entry__phase=board.phase)
    return scores.filter(_LACKS_PARTS, state=State.DONE).count()
