"""How far a project has come, and how well its annotators agree."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from heapq import nlargest
from math import comb
from statistics import median

from django.db.models import Count, Q

from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import Assignment, Item, Project, Stage, Voter
from shroom_platform.annotation.stalls import stalls
from shroom_platform.annotation.votes import counted_votes
from shroom_platform.audit.log import record_hourly
from shroom_scoring.annotation.agreement import AnnotatorAgreement, compare
from shroom_scoring.kinds.schemes import Marks, Sheet

MOST_LISTED = 20


@dataclass(frozen=True)
class AnnotatorSummary:
    voter: Voter
    votes: int
    skips: int
    seconds: float | None
    """Their median time for a vote on this site."""
    agreement: AnnotatorAgreement | None


@dataclass(frozen=True)
class Dispute:
    """An item on which the annotators disagree."""

    item: Item
    sheet: Sheet
    share: float
    """The share of its pairs of votes that differ."""
    votes: list[tuple[str, str]]
    """Each vote in words, with the names of those who gave it."""


@dataclass(frozen=True)
class Quality:
    fleiss_kappa: float | None
    pairwise: float | None
    people: list[AnnotatorSummary]
    disputes: list[Dispute]


def progress(project: Project) -> dict[str, int]:
    """Count the items that aren't dropped, and those that are finished, tied or stalled."""
    is_tied = Q(votes_missing__gt=0, votes_counted__gte=project.votes_wanted)
    counts = project.items.filter(is_dropped=False).aggregate(
        total=Count("pk"),
        finished=Count("pk", Q(votes_missing=0)),
        tied=Count("pk", is_tied),
    )
    has_begun = project.voters.exists()
    return counts | {"stalled": len(stalls(project)) if has_begun else 0}


def recent_skips(project: Project) -> list[Assignment]:
    skips = project.assignments.filter(stage=Stage.SKIPPED).select_related("voter", "item")
    return list(skips.order_by("-answered_at")[:MOST_LISTED])


def quality(project: Project, by: User) -> Quality:
    """Measure how well the annotators agree, and log that their votes were read."""
    record_hourly(project.competition, by, "download", "Read the annotators' votes.")
    by_item: dict[int, dict[int, Marks]] = defaultdict(dict)
    seconds: dict[int, list[float]] = defaultdict(list)
    votes: Counter[int] = Counter()
    counted = project.assignments.filter(stage=Stage.COUNTED)
    rows = counted.values_list("item", "item__size", "voter", "vote", "shown_at", "answered_at")
    for item, size, voter, vote, shown_at, answered_at in rows:
        by_item[item][voter] = project.scheme.marks(vote, size)
        votes[voter] += 1
        if shown_at and answered_at:
            seconds[voter].append((answered_at - shown_at).total_seconds())
    skips = Counter(project.assignments.filter(stage=Stage.SKIPPED).values_list("voter", flat=True))
    voters = list(project.voters.all())
    excluded = {voter.pk for voter in voters if voter.is_excluded}
    compared = compare(project.scheme, sorted(by_item.items()), excluded)
    people = [
        AnnotatorSummary(
            voter,
            votes[voter.pk],
            skips[voter.pk],
            median(seconds[voter.pk]) if seconds[voter.pk] else None,
            compared.by_annotator.get(voter.pk),
        )
        for voter in voters
    ]

    def weight(item: int) -> float:
        """Return how disputed an item is.

        Pairs of votes that are still to come count as agreeing. Otherwise an item whose first two
        votes differ would top the list.
        """
        count = len(by_item[item].keys() - excluded)
        return compared.disputes[item] * comb(count, 2) / comb(max(count, project.votes_wanted), 2)

    worst = nlargest(MOST_LISTED, compared.disputes, key=weight)
    disputes = _disputes(project, {item: compared.disputes[item] for item in worst})
    return Quality(compared.fleiss_kappa, compared.pairwise, people, disputes)


def _disputes(project: Project, shares: dict[int, float]) -> list[Dispute]:
    items = project.items.in_bulk(list(shares))
    names: dict[int, dict[str, list[str]]] = {item: defaultdict(list) for item in shares}
    votes = counted_votes(project).filter(item__in=shares).order_by("voter__name_key")
    for item, name, vote in votes.values_list("item", "voter__name", "vote"):
        names[item][project.scheme.describe(vote, items[item].inputs)].append(name)
    return [
        Dispute(
            items[item],
            project.scheme.sheet(items[item].inputs, sides=project.asks_sides),
            share,
            [(words, ", ".join(who)) for words, who in sorted(names[item].items())],
        )
        for item, share in shares.items()
    ]
