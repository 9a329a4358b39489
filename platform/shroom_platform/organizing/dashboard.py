"""The figures on the organizers' dashboard."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count
from django.db.models.functions import TruncDate

from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.competitions.models import Competition
from shroom_platform.submissions.models import Submission

DAYS_SHOWN = 30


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
