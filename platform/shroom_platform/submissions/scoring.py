"""Scoring entries, as jobs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.analysis.resamples import as_row
from shroom_platform.audit.log import record
from shroom_platform.boards.board import Board
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import gold_of
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.packing import unpack_json
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.submissions.quotas import refuse_if_spent
from shroom_scoring.predictions import evaluate_with_resamples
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


def compute_score(score: Score) -> None:
    entry = Entry.objects.select_related("split__track__competition").get(pk=score.entry_id)
    version, competition = score.version, entry.split.track.competition
    predictions = unpack_json(entry.packed)
    result, resampled = evaluate_with_resamples(
        competition.kind, gold_of(version), predictions, version.content_hash
    )
    warnings = [replace(warning, file=str(entry.split)).as_dict() for warning in result.warnings]
    with transaction.atomic():
        competition.lock()
        is_stored = lifecycle.finish(
            score,
            metrics=result.metrics,
            intervals=result.intervals,
            signature=result.signature,
            warnings=warnings,
        )
        if is_stored:
            as_row(score.pk, competition.kind, resampled).save(force_insert=True)
        # Read under the lock: teams may have been merged, or the rules changed, meanwhile.
        sent = Submission.objects.select_related("competition").get(pk=entry.submission_id)
        if is_stored and sent.team_id:
            refresh_standings(
                sent.competition, team=sent.team_id, phase=entry.phase_id, split=entry.split_id
            )
