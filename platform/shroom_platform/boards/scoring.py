"""The scoring job: it scores one entry, and updates its team's standing."""

from dataclasses import replace

from django.db import transaction

from shroom_platform.analysis.resamples import pack_resamples
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.common.packing import unpack_json
from shroom_platform.datasets.store import gold_of
from shroom_platform.jobs import lifecycle
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_scoring.predictions.scoring import evaluate_with_resamples


def compute_score(score: Score) -> None:
    """Compute and store the score with its resamples, and refresh the team's standing."""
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
            pack_resamples(score.pk, competition.kind, resampled).save(force_insert=True)
        # Read under the lock: teams may have been merged, or the rules changed, meanwhile.
        submission = Submission.objects.select_related("competition").get(pk=entry.submission_id)
        if is_stored and submission.team_id:
            refresh_standings(
                submission.competition,
                team=submission.team_id,
                phase=entry.phase_id,
                split=entry.split_id,
            )
