"""Queueing the scores that were computed with other metrics than the competition has now."""

from django.db.models import F, Q, QuerySet

from shroom_platform.boards.models import Rescoring
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import Progress, State
from shroom_platform.submissions.models import Entry, Score
from shroom_scoring.predictions.scoring import signature_of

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

    That happens when the organizers change the metrics, and when a plug-in's version changes.
    """
    hashes = Split.objects.filter(track__competition=competition).values_list(
        "current__content_hash", flat=True
    )
    signatures = [signature_of(competition.kind, content_hash) for content_hash in hashes]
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
