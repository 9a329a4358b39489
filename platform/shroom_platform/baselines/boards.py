"""Keeping baselines on a split's boards as its phases come and go."""

from django.db.models import QuerySet

from shroom_platform.competitions.models import Phase
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.submissions.queueing import score_entries


def copy_baselines_to(phase: Phase) -> None:
    """Put the baselines of the split's other phases on this phase's boards too."""
    shown = Entry.objects.eligible().filter(
        phase__competition=phase.competition,
        split__slug=phase.split_slug,
        submission__baseline__is_removed=False,
    )
    latest = {}
    shown = shown.select_related("submission__baseline", "split__current")
    for entry in shown.order_by("submission__received_at", "pk"):
        baseline = entry.submission.baseline
        latest[entry.split_id, baseline.name, baseline.is_proxy] = entry
    copies = [
        Entry(
            submission=entry.submission,
            phase=phase,
            split=entry.split,
            checked_against_id=entry.checked_against_id,
            packed=entry.packed,
            digest=entry.digest,
        )
        for entry in latest.values()
        if not phase.entries.filter(submission=entry.submission, split=entry.split).exists()
    ]
    score_entries(Entry.objects.bulk_create(copies))


def delete_baselines_among(entries: QuerySet[Entry]) -> None:
    """Delete those of the entries that are baselines', and the baselines that have no other."""
    doomed = entries.filter(submission__team=None)
    submissions = list(doomed.values_list("submission", flat=True))
    doomed.delete()
    Submission.objects.filter(pk__in=submissions, entries=None).delete()
