"""The jobs that score an entry, or score it again, and update its team's standing."""

from dataclasses import replace
from typing import Any

from django.db import transaction

from shroom_platform.analysis.resamples import pack_resamples, replace_resamples
from shroom_platform.boards.models import Rescoring
from shroom_platform.boards.standings import count_new_score
from shroom_platform.common.packing import unpack_json
from shroom_platform.datasets.store import gold_of
from shroom_platform.jobs import lifecycle
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_scoring.predictions.scoring import evaluate_with_resamples, signature_of
from shroom_scoring.uncertainty.resampling import Resampled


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
        if score.signature != signature_of(submission.competition.kind, score.version.content_hash):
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
