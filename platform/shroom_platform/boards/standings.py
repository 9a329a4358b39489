"""Which of a team's entries counts. It is stored, so that a board reads one row for each team."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import F

from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.boards.ranking import order_of, ranking_key
from shroom_platform.competitions.models import Competition, Counts, Phase
from shroom_platform.submissions.models import Entry
from shroom_platform.teams.models import Team
from shroom_scoring.uncertainty.resampling import Metrics


class Candidate(NamedTuple):
    key: int
    metrics: Metrics
    received_at: datetime
    chosen_at: datetime | None


def pick(candidates: Sequence[Candidate], counts: str, order: Sequence[str]) -> Candidate:
    """Of equally good entries, the earliest is the best. With no choice made, the last counts."""
    by_time = sorted(candidates, key=lambda each: (each.received_at, each.key))
    if counts == Counts.BEST:
        return max(by_time, key=lambda each: ranking_key(each.metrics, order))
    choices = {each.chosen_at: each for each in by_time if each.chosen_at}
    return choices[max(choices)] if counts == Counts.CHOSEN and choices else by_time[-1]


def rankings_of(competition: Competition, phase: Phase) -> list[str]:
    """Where the best entry counts, each metric also has a ranking of its own."""
    own = [metric.name for metric in competition.kind.metrics if phase.counts == Counts.BEST]
    return [OVERALL, *own]


def refresh_standings(
    competition: Competition,
    *,
    team: Team | int | None = None,
    phase: Phase | int | None = None,
    split: int | None = None,
) -> None:
    """Call it under the competition's lock, after any change to scores, entries or rules."""
    phases = Phase.objects.filter(competition=competition).in_bulk()
    entries = Entry.objects.eligible().filter(submission__team__isnull=False)
    entries = entries.filter(phase__competition=competition)
    standings = Standing.objects.filter(phase__competition=competition)
    for value, of_entry, of_standing in (
        (team, "submission__team", "team"),
        (phase, "phase", "phase"),
        (split, "split", "version__split"),
    ):
        if value is not None:
            entries = entries.filter(**{of_entry: value})
            standings = standings.filter(**{of_standing: value})
    scored = entries.filter(scores__version=F("split__current"), scores__metrics__isnull=False)
    groups: dict[tuple[int, int, int], list[Candidate]] = defaultdict(list)
    for phase_id, version_id, team_id, *candidate in scored.order_by().values_list(
        *("phase", "scores__version", "submission__team"),
        *("scores", "scores__metrics", "submission__received_at", "chosen_at"),
    ):
        groups[phase_id, version_id, team_id].append(Candidate(*candidate))
    order = order_of(competition)
    standings.delete()
    Standing.objects.bulk_create(
        Standing(
            phase_id=phase_id,
            version_id=version_id,
            team_id=team_id,
            metric=metric,
            score_id=pick(
                group, phases[phase_id].counts, [metric, *order] if metric else order
            ).key,
            entries=len(group),
        )
        for (phase_id, version_id, team_id), group in groups.items()
        for metric in rankings_of(competition, phases[phase_id])
    )
