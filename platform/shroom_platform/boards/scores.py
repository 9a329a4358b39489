"""The jobs that score an entry and update its team's standing, also after the metrics change."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from shroom_platform.boards.models import Rescoring
from shroom_platform.boards.resamples import pack_resamples, replace_resamples
from shroom_platform.boards.standings import count_new_score
from shroom_platform.common.compression import unpack_json
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.store import gold_of, groups_of
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import Progress, State
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_scoring.predictions.scores import evaluate_with_resamples, signature_of
from shroom_scoring.uncertainty.resamples import Resampled


def compute_score(score: Score) -> None:
    """Compute and store the score with its resamples, and refresh the team's standing."""
    entry = _entry_of(score)
    competition = entry.split.track.competition
    fields, resampled = _evaluate(entry, score)
    with transaction.atomic():
        competition.lock()
        if not lifecycle.finish(score, **fields):
            return
        pack_resamples(score.pk, competition.kind, resampled).save(force_insert=True)
        submission = _refresh_standing(entry)
        # The metrics may have changed while this score was being computed.
        if score.signature != _signature(submission.competition, score.version):
            lifecycle.enqueue([Rescoring(score=score)])


def recompute_score(job: Rescoring) -> None:
    """Replace a finished score's values with those of its competition's present metrics."""
    entry = _entry_of(job.score)
    competition = entry.split.track.competition
    fields, resampled = _evaluate(entry, job.score)
    with transaction.atomic():
        competition.lock()
        if lifecycle.finish(job):
            replace_resamples(job.score_id, competition.kind, resampled)
            Score.objects.filter(pk=job.score_id).update(**fields)
            _refresh_standing(entry)


def _signature(competition: Competition, version: SplitVersion) -> str:
    """Return the signature that a score on this version would get now."""
    is_grouped = groups_of(version, competition.kind) is not None
    return signature_of(competition.kind, version.content_hash, is_grouped)


def _entry_of(score: Score) -> Entry:
    """Return the score's entry, and give the score its version if that is the split's current."""
    entries = Entry.objects.select_related("split__track__competition", "split__current")
    entry = entries.get(pk=score.entry_id)
    if entry.split.current_id == score.version_id:
        score.version = entry.split.version
    return entry


def _evaluate(entry: Entry, score: Score) -> tuple[dict[str, Any], Resampled]:
    """Score the entry on the score's version, and return the score's fields and its resamples."""
    result, resampled = evaluate_with_resamples(
        entry.split.kind,
        gold_of(score.version),
        unpack_json(entry.packed),
        score.version.content_hash,
        groups_of(score.version, entry.split.kind),
    )
    fields = {
        "metrics": result.metrics,
        "intervals": result.intervals,
        "signature": result.signature,
        "warnings": [replace(each, file=str(entry.split)).as_dict() for each in result.warnings],
    }
    return fields, resampled


def _refresh_standing(entry: Entry) -> Submission:
    """Recompute the standing that the entry may count for, and return its submission as it is now.

    Call it under the lock: teams may have been merged, or the rules changed, during scoring.
    """
    submission = Submission.objects.select_related("competition").get(pk=entry.submission_id)
    if submission.team_id:
        count_new_score(submission.competition, submission.team_id, entry)
    return submission


UNFINISHED = (State.WAITING, State.RUNNING)


def _current_scores(competition: Competition) -> QuerySet[Score]:
    return Score.objects.filter(
        version__split__track__competition=competition,
        version=F("version__split__current"),
        state=State.DONE,
    )


def count_stale(competition: Competition, entries: QuerySet[Entry]) -> int:
    """Count those of the entries that aren't yet scored with the competition's present metrics."""
    return _stale_scores(competition).filter(entry__in=entries).count()


def _stale_scores(competition: Competition) -> QuerySet[Score]:
    """Return the scores on current versions whose signature isn't what it would be now.

    That happens when the organizers change the metrics or the groups, or a plug-in's version does.
    """
    splits = Split.objects.filter(track__competition=competition).select_related("current")
    signatures = [_signature(competition, split.version) for split in splits]
    return _current_scores(competition).filter(~Q(signature__in=signatures))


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
    errors = jobs.filter(state=State.FAILED).values_list("error", flat=True).distinct()
    total = _current_scores(competition).count()
    status = State.RUNNING if jobs.filter(state__in=UNFINISHED).exists() else State.DONE
    return Progress(status, total - stale.count(), total, list(errors.order_by("error")[:3]))


def count_being_rescored(split: Split) -> int:
    """Count the split's scores that are waiting to be computed again."""
    return Rescoring.objects.filter(state__in=UNFINISHED, score__version=split.version).count()
