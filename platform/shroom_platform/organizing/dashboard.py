"""The organizers' first page: what needs their attention."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Min
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.utils import timezone

from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.competitions.checklist import checklist
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs.models import State
from shroom_platform.organizing.suspicions import suspicions
from shroom_platform.site.http import UserRequest, competition_page, organizing
from shroom_platform.submissions.failures import open_failures
from shroom_platform.submissions.models import Score, Submission

DAYS_SHOWN, MOST_LISTED = 30, 50


@dataclass(frozen=True)
class Day:
    date: date
    uploads: int
    percent: int
    """Of the busiest day's."""


def uploads_by_day(competition: Competition) -> list[Day]:
    """In UTC, up to the last day that had one."""
    sent = competition.submissions.exclude(team=None).order_by()
    counts = dict(sent.values_list(TruncDate("received_at")).annotate(Count("pk")))
    if not counts:
        return []
    days = [max(counts) - timedelta(days=back) for back in reversed(range(DAYS_SHOWN))]
    most = max(counts.get(day, 0) for day in days)
    return [Day(day, counts.get(day, 0), -(-100 * counts.get(day, 0) // most)) for day in days]


def unanswered(competition: Competition) -> dict[str, list[int]]:
    """By team, the submissions that count on a board and leave a question open."""
    asked = set(competition.questions.values_list("slug", flat=True))
    standings = Standing.objects.filter(
        phase__competition=competition, metric=OVERALL, team__disqualified_for=""
    )
    counted = Submission.objects.filter(pk__in=standings.values("score__entry__submission"))
    teams = defaultdict(list)
    for team, pk, answers in counted.values_list("team__name", "pk", "answers") if asked else ():
        if not all(answers.get(slug) for slug in asked):
            teams[team].append(pk)
    return dict(sorted(teams.items()))


@organizing
def dashboard(request: UserRequest, competition: Competition) -> HttpResponse:
    scores = Score.objects.filter(entry__submission__competition=competition)
    queue = scores.filter(state__in=(State.WAITING, State.RUNNING)).aggregate(
        length=Count("pk"), since=Min("queued_at")
    )
    failures = open_failures().filter(entry__submission__competition=competition)
    failures = failures.select_related("entry__submission__team", "entry__split__track")
    checks = checklist(competition)
    context = {
        "checks": checks,
        "checks_left": sum(not check.is_done for check in checks),
        "uploads": competition.submissions.exclude(team=None).count(),
        "waiting": competition.members.filter(is_approved=False).count(),
        "queue": queue["length"],
        "oldest": queue["since"] and round((timezone.now() - queue["since"]).total_seconds()),
        "failures": failures.defer("entry__packed").order_by("-pk")[:MOST_LISTED],
        "days": uploads_by_day(competition),
        "suspicions": suspicions(competition),
        "unanswered": unanswered(competition),
    }
    return competition_page(request, competition, "organizing/dashboard.html", context)
