"""Deciding which of a team's entries counts, and how to tell the team.

The result is stored, so that a board reads one row for each team.

Standings hold the same answer once the entries are scored. A team needs it sooner: in a blind
phase, the gold may be loaded only after the deadline.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.boards.ranks import ranking_key, ranking_metrics
from shroom_platform.competitions.models import Competition, Counts, Phase
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.teams.models import Team
from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.resamples import Metrics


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


def rankings_of(competition: Competition, counts: str) -> list[str]:
    """Return a phase's rankings, given its rule: `OVERALL`, and one for each of several criteria.

    If the best entry counts, every metric has its own.
    """
    kind = competition.kind
    metrics = kind.metrics if counts == Counts.BEST else kind.metrics.criterion_rankings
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
    entries = Entry.objects.eligible().filter(submission__team__isnull=False)
    entries = entries.filter(phase__competition=competition)
    stale = Standing.objects.filter(phase__competition=competition)
    if team is not None:
        entries, stale = entries.filter(submission__team=team), stale.filter(team=team)
    if phase is not None:
        entries, stale = entries.filter(phase=phase), stale.filter(phase=phase)
    if split is not None:
        entries, stale = entries.filter(split=split), stale.filter(version__split=split)

    standings = _standings(competition, _scored(entries))
    stale.delete()
    Standing.objects.bulk_create(standings)


def count_new_scores(competition: Competition, scored: Sequence[Entry]) -> None:
    """Update the standings of the teams whose entries on one board have just been scored.

    This is the quick case of `refresh_standings`, since a score can't take a standing away. Give it
    the competition that `lock_and_reload` returned, as the rules may have changed during scoring.
    """
    teams = Submission.objects.filter(pk__in=[each.submission_id for each in scored]).values("team")
    entries = Entry.objects.eligible().filter(
        submission__team__in=teams, phase=scored[0].phase_id, split=scored[0].split_id
    )
    Standing.objects.bulk_create(
        _standings(competition, _scored(entries)),
        update_conflicts=True,
        unique_fields=["phase", "version", "metric", "team"],
        update_fields=["score", "entries"],
    )


def _scored(entries: QuerySet[Entry]) -> QuerySet[Entry, tuple[Any, ...]]:
    """Select each current score's phase, rule, version and team, and its `Candidate`'s fields."""
    scored = entries.filter(scores__version=F("split__current"), scores__metrics__isnull=False)
    return scored.order_by().values_list(
        *("phase", "phase__counts", "scores__version", "submission__team"),
        *("scores", "scores__metrics", "submission__received_at", "chosen_at"),
    )


def _standings(competition: Competition, scored: Iterable[tuple[Any, ...]]) -> list[Standing]:
    """Return the unsaved standings that follow from the rows of `_scored`."""
    groups: dict[tuple[int, str, int, int], list[Candidate]] = defaultdict(list)
    for phase_id, counts, version_id, team_id, *candidate in scored:
        groups[phase_id, counts, version_id, team_id].append(Candidate(*candidate))
    official_order = ranking_metrics(competition)
    standings = []
    for (phase_id, counts, version_id, team_id), candidates in groups.items():
        for metric in rankings_of(competition, counts):
            order = ranking_metrics(competition, metric) + official_order
            standings.append(
                Standing(
                    phase_id=phase_id,
                    version_id=version_id,
                    team_id=team_id,
                    metric=metric,
                    score_id=counting_entry(candidates, counts, order).key,
                    entries=len(candidates),
                )
            )
    return standings


@dataclass(frozen=True)
class Lineup:
    """A team's valid entries on one board, under the ids of their submissions."""

    rule: str
    candidates: list[Candidate]

    @property
    def counting(self) -> int | None:
        """The id of the submission that counts, or None if there is none or the scores decide."""
        if self.rule == Counts.BEST or not self.candidates:
            return None
        return counting_entry(self.candidates, self.rule, ()).key

    @property
    def last(self) -> int | None:
        """The id of the submission that was sent last."""
        return Lineup(Counts.LAST, self.candidates).counting

    @property
    def has_choice(self) -> bool:
        """Whether the submission that counts does so because the team chose it."""
        return self.rule == Counts.CHOSEN and any(each.chosen_at for each in self.candidates)

    @property
    def reason(self) -> str:
        """Why the submission that counts does, as the end of a sentence."""
        return "the team chose it" if self.has_choice else "it is the team's last upload"

    def without(self, submission: Submission) -> "Lineup":
        return Lineup(self.rule, [each for each in self.candidates if each.key != submission.pk])

    def __str__(self) -> str:
        """Say what counts, in words that reveal no score."""
        if not self.candidates:
            return "the team has no entry"
        if self.counting is None:
            return "the team's best entry counts"
        return f"submission {self.counting} counts, as {self.reason}"


def lineups_of(team: Team, entries: Sequence[Entry]) -> dict[Entry, Lineup]:
    """Return the team's lineup on the board of each of these entries."""
    if not entries:
        return {}
    valid = Entry.objects.eligible().not_failed()
    valid = valid.filter(submission__team=team, phase__in={each.phase_id for each in entries})
    boards: dict[tuple[int, int], list[Candidate]] = defaultdict(list)
    for phase, split, pk, received_at, chosen_at in valid.values_list(
        "phase", "split", "submission", "submission__received_at", "chosen_at"
    ):
        boards[phase, split].append(Candidate(pk, {}, received_at, chosen_at))
    return {
        each: Lineup(each.phase.counts, boards[each.phase_id, each.split_id]) for each in entries
    }
