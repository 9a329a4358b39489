"""Scoring entries, as jobs."""

from collections.abc import Iterable
from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import Split
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.submissions.quotas import refuse_if_spent
from shroom_scoring.problems import Refused

NO_ROOM = "It failed on an earlier version of the gold, and its team has since used that quota."


def score_entries(entries: Iterable[Entry]) -> None:
    """Queue each entry for its split's current version. One whose split has no gold yet waits."""
    ready = [entry for entry in entries if entry.split.version.has_gold]
    lifecycle.enqueue([Score(entry=entry, version=entry.split.version) for entry in ready])


def rescore(split: Split) -> None:
    """On a new version. For an entry that had failed, that is a retry."""
    entries = split.entries.filter(is_outdated=False).select_related("split__current")
    failed = list(entries.uncharged_failures().defer("packed")) if split.version.has_gold else []
    score_entries(entries.exclude(pk__in=[entry.pk for entry in failed]).defer("packed"))
    for entry in failed:
        failure = {"state": State.FAILED, "error": NO_ROOM, "finished_at": timezone.now()}
        with suppress(Refused):
            _retry(entry.scores.create(version=split.version, **failure))


@transaction.atomic
def retry_scoring(submission: Submission, by: User) -> None:
    submission.competition.lock()
    for entry in Entry.objects.filter(submission=submission).defer("packed"):
        if entry.score and entry.score.state == State.FAILED:
            _retry(entry.score)
            text = f"Retried submission {submission.pk} on {entry.split.track}."
            record(submission.competition, by, "results", text)


def _retry(score: Score) -> None:
    """A failure gave its quota back, which the team may have used since."""
    entry, sent = score.entry, score.entry.submission
    if sent.team and Entry.objects.uncharged_failures().filter(pk=entry.pk).exists():
        refuse_if_spent(sent.team, [Board(entry.phase, entry.split)], sent.received_at)
    lifecycle.retry(score)


def being_scored(board: Board) -> int:
    waiting = Score.objects.filter(state__in=(State.WAITING, State.RUNNING))
    return waiting.filter(version=board.split.version, entry__phase=board.phase).count()
