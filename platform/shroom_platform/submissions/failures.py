"""Scoring that failed, and that nobody has dealt with."""

from django.db.models import Exists, F, OuterRef, QuerySet

from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Entry, Score


def open_failures() -> QuerySet[Score]:
    """Return the failed scores that still matter: on the current version, of eligible entries."""
    failed = Score.objects.filter(state=State.FAILED, version=F("entry__split__current"))
    return failed.filter(Exists(Entry.objects.eligible().filter(pk=OuterRef("entry"))))
