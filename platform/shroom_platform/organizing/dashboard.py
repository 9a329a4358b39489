"""The organizers' dashboard: its figures, and what is missing before a launch."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, QuerySet
from django.db.models.functions import TruncDate
from django.urls import reverse
from django.utils import timezone

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import counting_submissions
from shroom_platform.competitions.models import Competition, Phase, Results
from shroom_platform.datasets.models import Split
from shroom_platform.jobs.models import State
from shroom_platform.organizing.suspicions import Suspicion, suspicions
from shroom_platform.submissions.models import Entry
from shroom_platform.submissions.queue import entries_in_state, waiting_since


@dataclass(frozen=True)
class Check:
    """One step of setting up a competition, with the address of the page where it is done."""

    title: str
    is_done: bool
    advice: str
    url: str


def checklist(competition: Competition) -> list[Check]:
    """Return the steps of setting up the competition, whether they are done or not."""
    splits = list(Split.objects.of(competition))
    phases = list(competition.phases.all())
    settings_url = reverse("settings", args=[competition.slug])
    phases_url = reverse("phases", args=[competition.slug])
    baselines_url = reverse("baselines", args=[competition.slug])
    import_url = f"{reverse('import')}?competition={competition.slug}"

    has_description, has_terms = bool(competition.description), bool(competition.terms)
    a_phase_opens = any(not phase.is_draft for phase in phases)
    checks = [
        Check("A description", has_description, "Say what the task is about.", settings_url),
        Check("A contact", bool(competition.contact), "Say how to reach you.", settings_url),
        Check("Terms", has_terms, "Say how the data and results may be used.", settings_url),
        Check("Data", bool(splits), "Import a split.", import_url),
        Check("A phase that opens", a_phase_opens, "Give one a time.", phases_url),
    ]
    for phase in phases:
        its_splits = [split for split in splits if split.slug == phase.split_slug]
        checks.append(_gold_check(phase, its_splits, import_url))
        checks += _fairness_checks(phase, its_splits, phases_url)
    has_baseline = competition.submissions.filter(baseline__is_removed=False).exists()
    return [
        *checks,
        Check("A baseline", has_baseline, "Give teams a score to beat.", baselines_url),
        Check("Launched", competition.is_launched, "Only organizers can see it.", settings_url),
    ]


def _gold_check(phase: Phase, splits: list[Split], url: str) -> Check:
    has_gold = bool(splits) and all(split.version.has_gold for split in splits)
    advice = f"Import the gold of {phase.split_slug}. Until then, uploads wait for their scores."
    return Check(f"Gold for {phase}", has_gold, advice, url)


def _fairness_checks(phase: Phase, splits: list[Split], url: str) -> list[Check]:
    """Return the checks that a blind phase is truly blind, and that it has a deadline."""
    if phase.results == Results.BLIND:
        is_hidden = phase.is_published or not any(split.gold_is_public for split in splits)
        advice = "Its gold can be downloaded, so teams can score themselves."
        return [
            Check(f"A deadline for {phase}", bool(phase.closes_at), "Say when it closes.", url),
            Check(f"Hidden gold for {phase}", is_hidden, advice, url),
        ]
    return []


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
