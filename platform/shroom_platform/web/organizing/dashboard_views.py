"""The organizers' first page: what needs their attention."""

from django.db.models import Count, Min
from django.http import HttpResponse
from django.utils import timezone

from shroom_platform.competitions.models import Competition
from shroom_platform.jobs.models import State
from shroom_platform.organizing.checklist import checklist
from shroom_platform.organizing.dashboard import unanswered, uploads_by_day
from shroom_platform.organizing.suspicions import suspicions
from shroom_platform.submissions.failures import open_failures
from shroom_platform.submissions.models import Score
from shroom_platform.web.http import UserRequest, competition_page, organizing

MOST_LISTED = 50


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
