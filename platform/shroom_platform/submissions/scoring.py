"""Scoring entries, as jobs."""

from collections.abc import Iterable
from dataclasses import replace

from shroom_platform.datasets.store import gold_of
from shroom_platform.jobs import lifecycle
from shroom_platform.packing import unpack_json
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_scoring.predictions import evaluate


def score_entries(entries: Iterable[Entry]) -> None:
    """Queue each entry for its split's current version. One whose split has no gold yet waits."""
    ready = [entry for entry in entries if entry.split.version.has_gold]
    lifecycle.enqueue([Score(entry=entry, version=entry.split.version) for entry in ready])


def retry_scoring(submission: Submission) -> None:
    for entry in submission.entries.all():
        if entry.score:
            lifecycle.retry(entry.score)


def compute_score(score: Score) -> None:
    entry = Entry.objects.select_related("split__track__competition").get(pk=score.entry_id)
    version = score.version
    predictions = unpack_json(entry.packed)
    result = evaluate(entry.split.kind, gold_of(version), predictions, version.content_hash)
    warnings = [replace(warning, file=str(entry.split)).as_dict() for warning in result.warnings]
    lifecycle.finish(score, metrics=result.metrics, signature=result.signature, warnings=warnings)
