"""The figures on the organizers' dashboard."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import counting_submissions
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs.models import State
from shroom_platform.organizing.checklist import Check, checklist
from shroom_platform.organizing.suspicions import Suspicion, suspicions
from shroom_platform.submissions.models import Entry
from shroom_platform.submissions.queueing import entries_in_state, waiting_since

DAYS_SHOWN = 30
MOST_FAILURES_SHOWN = 50


@dataclass(frozen=True)
class Day:
    date: date
    uploads: int
    percent: int
    """The day's uploads as a percentage of the busiest day's, rounded up."""


@dataclass(frozen=True)
class Dashboard:
    checks: list[Check]
    upload_count: int
    applicant_count: int
    """How many people are waiting for approval."""
    queue_length: int
    longest_wait: int | None
    """Seconds since the oldest unfinished score was queued."""
    failures: QuerySet[Entry]
    days: list[Day]
    suspicions: list[Suspicion]
    unanswered: dict[str, list[int]]

    @property
    def checks_left(self) -> int:
        return sum(not check.is_done for check in self.checks)


def dashboard_of(viewer: Viewer, competition: Competition) -> Dashboard:
    """Return the competition's activity, and everything that needs its organizers' attention."""
    queued = waiting_since(Entry.objects.filter(phase__competition=competition))
    failures = entries_in_state(State.FAILED).filter(phase__competition=competition)
    failures = failures.select_related("submission__team", "split__track")
    return Dashboard(
        checks=checklist(competition),
        upload_count=competition.submissions.exclude(team=None).count(),
        applicant_count=competition.members.filter(is_approved=False).count(),
        queue_length=len(queued),
        longest_wait=round((timezone.now() - queued[0]).total_seconds()) if queued else None,
        failures=failures.order_by("-pk")[:MOST_FAILURES_SHOWN],
        days=uploads_by_day(competition),
        suspicions=suspicions(viewer, competition),
        unanswered=unanswered(viewer, competition),
    )


def uploads_by_day(competition: Competition) -> list[Day]:
    """Count the teams' uploads on each of `DAYS_SHOWN` UTC days, ending at the last upload."""
    sent = competition.submissions.exclude(team=None).order_by()
    counts = dict(sent.values_list(TruncDate("received_at")).annotate(Count("pk")))
    if not counts:
        return []
    days = [max(counts) - timedelta(days=back) for back in reversed(range(DAYS_SHOWN))]
    shown = {day: counts.get(day, 0) for day in days}
    busiest = max(shown.values())
    return [Day(day, count, math.ceil(100 * count / busiest)) for day, count in shown.items()]


def unanswered(viewer: Viewer, competition: Competition) -> dict[str, list[int]]:
    """Return, by team name, the ids of the counted submissions that lack an answer."""
    asked = set(competition.questions.values_list("slug", flat=True))
    if not asked:
        return {}
    counted = counting_submissions(viewer, competition)
    teams = defaultdict(list)
    for team, pk, answers in counted.values_list("team__name", "pk", "answers"):
        if not all(answers.get(slug) for slug in asked):
            teams[team].append(pk)
    return dict(sorted(teams.items()))
