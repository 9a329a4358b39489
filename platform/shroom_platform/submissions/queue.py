"""Queueing the jobs that score entries, retrying them, and saying how they stand.

What this tells of a job is its state and its times, and never its result.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import Split
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.submissions.quotas import refuse_if_spent
from shroom_scoring.problems import Refused

QUOTA_SPENT_SINCE = (
    "It failed on an earlier version of the gold, and its team has since used that quota."
)


def score_entries(entries: Iterable[Entry]) -> list[Score]:
    """Queue each entry for its split's current version. One whose split has no gold yet waits."""
    ready = [entry for entry in entries if entry.split.version.has_gold]
    scores = [Score(entry=entry, version=entry.split.version) for entry in ready]
    lifecycle.enqueue(scores)
    return scores


def rescore(split: Split) -> None:
    """Queue the split's entries for scoring against its new version. Failed entries are retried."""
    entries = split.entries.filter(is_outdated=False).select_related("split__current")
    failed = list(entries.uncharged_failures().defer("packed")) if split.version.has_gold else []
    score_entries(entries.exclude(pk__in=[entry.pk for entry in failed]).defer("packed"))
    for entry in failed:
        # The new score starts as failed, and stays so if the team has no quota for a retry.
        score = entry.scores.create(
            version=split.version,
            state=State.FAILED,
            error=QUOTA_SPENT_SINCE,
            finished_at=timezone.now(),
        )
        with suppress(Refused):
            _retry(score)


@transaction.atomic
def retry_scoring(submission: Submission, by: User) -> None:
    """Queue the submission's failed scores again, at an organizer's request."""
    submission.competition.lock()
    for entry in Entry.objects.filter(submission=submission).defer("packed"):
        if (score := entry.current_score) and score.state == State.FAILED:
            _retry(score)
            text = f"Retried submission {submission.pk} on {entry.split.track}."
            record(submission.competition, by, "results", text)


def _retry(score: Score) -> None:
    """Retry a failed score, unless its team has since used the quota that the failure gave back."""
    entry, submission = score.entry, score.entry.submission
    if submission.team and Entry.objects.uncharged_failures().filter(pk=entry.pk).exists():
        refuse_if_spent(submission.team, [Board(entry.phase, entry.split)], submission.received_at)
    lifecycle.retry(score)


def count_being_scored(board: Board) -> int:
    """Count the board's entries whose scoring is waiting or running."""
    waiting = Score.objects.filter(state__in=(State.WAITING, State.RUNNING))
    return waiting.filter(version=board.split.version, entry__phase=board.phase).count()


def waiting_since(entries: QuerySet[Entry]) -> list[datetime]:
    """Return when each unfinished scoring job of these entries was queued, the oldest first."""
    jobs = Score.objects.filter(entry__in=entries, state__in=(State.WAITING, State.RUNNING))
    return sorted(jobs.values_list("queued_at", flat=True))


def entries_in_state(*states: str) -> QuerySet[Entry]:
    """Return the eligible entries whose job on the current version is in one of these states."""
    jobs = Score.objects.filter(state__in=states, version=F("entry__split__current"))
    return Entry.objects.eligible().filter(pk__in=jobs.values("entry")).defer("packed")


def last_scored_at(competition: Competition | None = None) -> datetime | None:
    """Return when a scoring job last finished, in one competition or on the whole site."""
    jobs = Score.objects.all()
    if competition:
        jobs = jobs.filter(entry__phase__competition=competition)
    latest: datetime | None = jobs.aggregate(at=Max("finished_at"))["at"]
    return latest


def scoring_seconds(count: int) -> list[float]:
    """Return how long each of the latest entries took from being queued to being scored."""
    done = Score.objects.filter(metrics__isnull=False).order_by("-pk")[:count]
    times = done.values_list("queued_at", "finished_at")
    return [(end - start).total_seconds() for start, end in times if end]
