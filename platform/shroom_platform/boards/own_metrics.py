"""The job that runs one of a task's own metrics: first for a score, and then for its interval.

Such code may be slow or broken, so no scoring job waits for it. A competition's runs take turns in
one worker process, and an interval is computed in short stretches, after every waiting score.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.lookups import IsNull

from shroom_platform.boards.models import MetricRun
from shroom_platform.boards.resamples import update_resamples
from shroom_platform.boards.standings import count_new_scores
from shroom_platform.common.capped.metrics import Outcome, run_capped
from shroom_platform.common.compression import unpack_json
from shroom_platform.competitions.models import Competition, Part
from shroom_platform.datasets.portions import portion_of
from shroom_platform.datasets.store import version_with_gold
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.broker import publish_soon
from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Score
from shroom_scoring.files.cells import storable_text
from shroom_scoring.kinds.metrics import PENDING, metric_of, pending_warning, undefined_warning
from shroom_scoring.predictions.own_metrics import ALWAYS_FAILS, OwnScorer, no_interval_warning
from shroom_scoring.problems import Problem
from shroom_scoring.uncertainty.resamples import RESAMPLES, interval

STRETCH_SECONDS = 3
"""How long a job resamples before it lets the scores that are waiting go first."""
INTERVAL_PENDING = "interval-pending"


def run_next(pk: int) -> None:
    """Take the next turn of the competition that has this run, unless one is under way."""
    competition = Competition.objects.filter(
        pk__in=MetricRun.objects.filter(pk=pk).values("score__entry__phase__competition")
    ).first()
    if competition is None:
        return
    runs = _runs_of(competition)
    waiting = runs.filter(state=State.WAITING).order_by(IsNull(F("value"), False), "pk")
    with transaction.atomic():
        competition.lock()
        if runs.filter(state=State.RUNNING).exists() or not (first := waiting.first()):
            return
        run = lifecycle.claim(MetricRun, first.pk)
    if run:
        lifecycle.attempt(run, _run)
        publish_soon(waiting[:1])


def last_failure(competition: Competition) -> MetricRun | None:
    """Return the latest run in which a metric raised an error. Only organizers may read it."""
    return _runs_of(competition).exclude(traceback="").order_by("pk").last()


def _runs_of(competition: Competition) -> QuerySet[MetricRun]:
    return MetricRun.objects.filter(score__entry__phase__competition=competition)


def _run(run: MetricRun) -> None:
    scorer, limits = _scorer(run), settings.LIMITS
    outcome: Outcome[Any]
    if scorer is None:
        outcome = Outcome(reason="its code has been changed since")
    elif run.value is None:
        outcome = run_capped(scorer.score, limits, limits.metric_seconds)
    else:
        stretch = partial(
            scorer.resample, run.value, len(run.drawn), limits.interval_seconds, STRETCH_SECONDS
        )
        outcome = run_capped(stretch, limits, limits.metric_seconds + STRETCH_SECONDS)
    with transaction.atomic():
        run.score.entry.phase.competition.lock()
        if not lifecycle.finish(run, traceback=storable_text(outcome.traceback)):
            return
        if run.value is None:
            _store_score(run, outcome, has_spread=bool(scorer and scorer.sampling.has_spread))
        else:
            _store_resamples(run, outcome)


def _scorer(run: MetricRun) -> OwnScorer | None:
    """Line up the run's part of the gold with its predictions, unless the metric has changed."""
    entry, version = run.score.entry, run.score.version
    kind, phase = entry.phase.competition.kind, entry.phase
    metric = kind.task.own_metrics.get(run.metric)
    if metric is None or metric.digest != run.digest:
        return None
    portion = portion_of(version, kind, phase.effective_share, Part(run.part or phase.live_part))
    whole = version_with_gold(version, kind)
    dataset = replace(whole, items=[item for item in whole.items if item.key in portion.gold])
    return OwnScorer.of(metric, dataset, unpack_json(entry.packed), portion.content_hash)


def _store_score(run: MetricRun, outcome: Outcome[float], *, has_spread: bool) -> None:
    """Put the metric's value into the score and its team's standing, and queue its interval."""
    if outcome.result is None:
        _update(run, [undefined_warning([_title(run)], outcome.reason)])
        return
    if has_spread:
        _go_on(run, outcome.result, [])
    _update(run, [], metrics=outcome.result)
    if not run.part:
        count_new_scores(run.score.entry.phase.competition.lock_and_reload(), [run.score.entry])


def _store_resamples(run: MetricRun, outcome: Outcome[list[float]]) -> None:
    """Keep a stretch of resamples, and give the score its interval once it has them all."""
    if outcome.result is None:
        _update(run, [no_interval_warning(_title(run), outcome.reason)])
        return
    drawn = [*run.drawn, *(None if np.isnan(value) else value for value in outcome.result)]
    if len(drawn) < RESAMPLES:
        _go_on(run, run.value, drawn)
        return
    values = np.array(drawn, dtype=float)
    update_resamples(run.score_id, Part(run.part) if run.part else None, run.metric, values)
    found = interval(values)
    _update(run, [] if found else [no_interval_warning(_title(run), ALWAYS_FAILS)], intervals=found)


def _go_on(run: MetricRun, value: float | None, drawn: list[float | None]) -> None:
    """Queue the run again under its own id, so that one interval is finished before the next."""
    again = MetricRun(
        pk=run.pk,
        score=run.score,
        part=run.part,
        metric=run.metric,
        digest=run.digest,
        attempt=run.attempt,
        value=value,
        drawn=drawn,
    )
    MetricRun.objects.filter(pk=run.pk).delete()
    lifecycle.enqueue([again])


def _update(run: MetricRun, warnings: list[Problem], **values: Any) -> None:
    """Set the metric's entry in some of a score's results, and say what is still to come."""
    score = Score.objects.get(pk=run.score_id)
    own = {name: getattr(score, name) for name in Score.RESULTS}
    results = score.other_parts[run.part] if run.part else own
    for name, value in values.items():
        results[name][run.metric] = value
    unfinished = MetricRun.objects.filter(score=score, part=run.part).exclude(state=State.DONE)
    for other in unfinished.order_by("pk"):
        text = f"The interval of {_title(other)} is still being computed."
        is_scored = other.value is not None
        warnings.append(
            Problem(code=INTERVAL_PENDING, text=text)
            if is_scored
            else pending_warning(_title(other))
        )
    kept = [each for each in results["warnings"] if each["code"] not in (PENDING, INTERVAL_PENDING)]
    file = str(run.score.entry.split)
    results["warnings"] = kept + [replace(each, file=file).as_dict() for each in warnings]
    Score.objects.filter(pk=score.pk).update(other_parts=score.other_parts, **own)


def _title(run: MetricRun) -> str:
    return metric_of(run.score.entry.phase.competition.task, run.metric).title
