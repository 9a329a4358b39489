"""Uploads that look like leaked gold, or like another team's. They are hints, and prove nothing."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, F, Q

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import score_history
from shroom_platform.competitions.models import Competition, Results
from shroom_platform.submissions.models import Entry
from shroom_scoring.metrics import Metric

TOO_GOOD = 0.95
"""The score from which an upload is listed. Annotators match their own majority far less well."""


@dataclass(frozen=True)
class Suspicion:
    text: str
    submissions: dict[int, str]
    """The name of each submission's team, by the submission's id."""


def suspicions(viewer: Viewer, competition: Competition) -> list[Suspicion]:
    """Return the uploads that organizers should look at, each with the reason."""
    return [*_like_gold(viewer, competition), *_like_each_other(competition)]


def _like_gold(viewer: Viewer, competition: Competition) -> list[Suspicion]:
    """Find uploads that score almost perfectly on hidden gold.

    Scores on every version count, since a leaked file matches the gold as it was before a
    correction.
    """
    is_hidden = Q(split__gold_is_public=False) | ~Q(phase__results=Results.PUBLIC)
    entries = Entry.objects.filter(is_hidden, submission__voided_for="")
    found = {}
    for pk, team, track, _, metrics in score_history(viewer, competition, entries):
        for metric in competition.kind.metrics.ranking:
            value = metric.value_in(metrics)
            if value is not None and _is_too_good(metric, value):
                text = f"Close to the hidden gold of {track}: {metric.title} is {value:.4f}."
                found[pk] = Suspicion(text, {pk: team})
    return list(found.values())


def _is_too_good(metric: Metric, value: float) -> bool:
    """Whether the value is nearly perfect: 1 or -1, or else 0 if lower is better."""
    if metric.higher_is_better:
        return abs(value) >= TOO_GOOD
    return value <= (1 - TOO_GOOD) ** 2


def _like_each_other(competition: Competition) -> list[Suspicion]:
    """Find different teams that sent the same predictions.

    Predictions are compared rather than files, so saving a file in another format hides nothing.
    """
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
    # Submissions that match on several tracks are listed once.
    found = {}
    for digest, group in groups.items():
        ending = ", and from a baseline." if digest in like_baseline else "."
        found[tuple(group)] = Suspicion(f"The same predictions from different teams{ending}", group)
    return list(found.values())
