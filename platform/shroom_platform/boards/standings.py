"""Deciding which of a team's entries counts. It is stored, so a board reads one row per team."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.boards.ranking import ranking_key, ranking_metrics
from shroom_platform.competitions.models import Competition, Counts, Phase
from shroom_platform.submissions.models import Entry
from shroom_platform.teams.models import Team
from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.resampling import Metrics


class Candidate(NamedTuple):
    """A scored entry that could count for its team."""

    key: int
    """An id, such as its score's. It also orders entries that arrived at the same time."""
    metrics: Metrics
    received_at: datetime
    chosen_at: datetime | None


def counting_entry(
    candidates: Sequence[Candidate], counts: str, order: Sequence[Metric]
) -> Candidate:
    """Return the entry that counts under a phase's rule: the best, the chosen or the last.

    Of equally good entries, the earliest is the best. If the team has chosen none, its last entry
    counts.
    """
    by_time = sorted(candidates, key=lambda each: (each.received_at, each.key))
    if counts == Counts.BEST:
        return max(by_time, key=lambda each: ranking_key(each.metrics, order))
    chosen = {each.chosen_at: each for each in by_time if each.chosen_at}
    if counts == Counts.CHOSEN and chosen:
        return chosen[max(chosen)]
    return by_time[-1]


def rankings_of(competition: Competition, phase: Phase) -> list[str]:
    """Return the phase's rankings: `OVERALL`, and one for each of several criteria.

    If the best entry counts, every metric has its own.
    """
    kind = competition.kind
    metrics = kind.metrics if phase.counts == Counts.BEST else kind.metrics.criterion_rankings
    return [OVERALL, *(metric.name for metric in metrics)]


def refresh_standings(
    competition: Competition,
    *,
    team: Team | int | None = None,
    phase: Phase | int | None = None,
    split: int | None = None,
) -> None:
    """Recompute the competition's standings, or only those of one team, phase or split.

    Call it under the competition's lock, after any change to scores, entries or rules.
    """
    phases = Phase.objects.filter(competition=competition).in_bulk()
    entries = Entry.objects.eligible().filter(submission__team__isnull=False)
    entries = entries.filter(phase__competition=competition)
    stale = Standing.objects.filter(phase__competition=competition)
    if team is not None:
        entries, stale = entries.filter(submission__team=team), stale.filter(team=team)
    if phase is not None:
        entries, stale = entries.filter(phase=phase), stale.filter(phase=phase)
    if split is not None:
        entries, stale = entries.filter(split=split), stale.filter(version__split=split)

    standings = _standings(competition, phases, _scored(entries))
    stale.delete()
    Standing.objects.bulk_create(standings)


def count_new_score(competition: Competition, team: int, entry: Entry) -> None:
    """Update a team's standings on the board of an entry that has just been scored.

    This is the quick case of `refresh_standings`, since a score can't take a standing away.
    """
    phases = Phase.objects.filter(competition=competition).in_bulk()
    entries = Entry.objects.eligible().filter(
        submission__team=team, phase=entry.phase_id, split=entry.split_id
    )
    Standing.objects.bulk_create(
        _standings(competition, phases, _scored(entries)),
        update_conflicts=True,
        unique_fields=["phase", "version", "metric", "team"],
        update_fields=["score", "entries"],
    )


def _scored(entries: QuerySet[Entry]) -> QuerySet[Entry, tuple[Any, ...]]:
    """Select each current score's phase, version and team, and then its `Candidate`'s fields."""
    scored = entries.filter(scores__version=F("split__current"), scores__metrics__isnull=False)
    return scored.order_by().values_list(
        *("phase", "scores__version", "submission__team"),
        *("scores", "scores__metrics", "submission__received_at", "chosen_at"),
    )


def _standings(
    competition: Competition, phases: dict[int, Phase], scored: Iterable[tuple[Any, ...]]
) -> list[Standing]:
    """Return the unsaved standings that follow from the rows of `_scored`."""
    groups: dict[tuple[int, int, int], list[Candidate]] = defaultdict(list)
    for phase_id, version_id, team_id, *candidate in scored:
        groups[phase_id, version_id, team_id].append(Candidate(*candidate))
    official_order = ranking_metrics(competition)
    standings = []
    for (phase_id, version_id, team_id), candidates in groups.items():
        for metric in rankings_of(competition, phases[phase_id]):
            order = ranking_metrics(competition, metric) + official_order
            standings.append(
                Standing(
                    phase_id=phase_id,
                    version_id=version_id,
                    team_id=team_id,
                    metric=metric,
                    score_id=counting_entry(candidates, phases[phase_id].counts, order).key,
                    entries=len(candidates),
                )
            )
    return standings
