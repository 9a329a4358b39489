"""Uploads that look like leaked gold, or like another team's. They are hints, and prove nothing."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, F, Q

from shroom_platform.competitions.models import Competition, Results
from shroom_platform.submissions.models import Entry, Score

TOO_GOOD = 0.95
"""Annotators agree with their own majority far less well than this."""


@dataclass(frozen=True)
class Suspicion:
    text: str
    submissions: dict[int, str]
    """With the name of each one's team."""


def suspicions(competition: Competition) -> list[Suspicion]:
    return [*_like_gold(competition), *_like_each_other(competition)]


def _like_gold(competition: Competition) -> list[Suspicion]:
    """On any version: a leaked file matches the gold as it was before a correction."""
    scores = Score.objects.filter(
        entry__submission__competition=competition,
        entry__submission__team__isnull=False,
        entry__submission__voided_for="",
        metrics__isnull=False,
    ).filter(Q(entry__split__gold_is_public=False) | ~Q(entry__phase__results=Results.PUBLIC))
    found = {}
    for metrics, pk, team, track in scores.order_by("pk").values_list(
        "metrics", "entry__submission", "entry__submission__team__name", "entry__split__track__slug"
    ):
        for metric in competition.kind.ranking:
            if abs(value := (metrics or {})[metric.name] or 0) >= TOO_GOOD:
                text = f"Close to the hidden gold of {track}: {metric.title} is {value:.4f}."
                found[pk] = Suspicion(text, {pk: team})
    return list(found.values())


def _like_each_other(competition: Competition) -> list[Suspicion]:
    """By their predictions, so that saving a file in another form hides nothing."""
    entries = Entry.objects.filter(submission__competition=competition, submission__voided_for="")
    entries = entries.annotate(team=F("submission__team")).order_by()
    shared = (
        entries.values("digest").annotate(teams=Count("team", distinct=True)).filter(teams__gt=1)
    )
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    like_baseline: set[str] = set()
    alike = entries.filter(digest__in=shared.values("digest")).order_by("pk")
    for digest, pk, team in alike.values_list("digest", "submission", "submission__team__name"):
        if team is None:
            like_baseline.add(digest)
        else:
            groups[digest][pk] = team
    found = {
        tuple(group): Suspicion(
            "The same predictions from different teams"
            + (", and from a baseline." if digest in like_baseline else "."),
            group,
        )
        for digest, group in groups.items()
    }
    return list(found.values())
