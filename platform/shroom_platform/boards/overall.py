"""All tracks of a phase in one table, with an overall rank.

The table is worked out from the phase's boards and from nothing else. So it agrees with them, is
frozen when they are, and holds no score that they hide.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import fmean

from shroom_platform.boards.ranks import Row, labelled, ranks_of
from shroom_platform.boards.view import BoardView
from shroom_platform.common.precision import Precision
from shroom_platform.competitions.models import Overall, Part, Phase, Skipped, Track
from shroom_scoring.metrics import Metric


@dataclass(frozen=True)
class Result:
    """A team's or a baseline's score on one track. A baseline has no rank."""

    score: float | None
    rank: int | None


@dataclass(frozen=True)
class OverallRow:
    name: str
    team_id: int | None
    is_proxy: bool
    results: list[Result | None]
    """Its result on each of the table's tracks, or None where it didn't enter."""
    mean: float | None = None
    """Its mean score or mean rank, or None if the rule gives it none."""
    rank: int | None = None
    public_rank: int | None = None
    """Its rank on the public part, if the table is of another part."""

    @property
    def is_baseline(self) -> bool:
        return self.team_id is None

    @property
    def label(self) -> str:
        """Its name, with a remark if it is a baseline."""
        return labelled(self.name, is_baseline=self.is_baseline, is_proxy=self.is_proxy)

    @property
    def entered(self) -> int:
        return sum(result is not None for result in self.results)


@dataclass(frozen=True)
class Rule:
    """How the results on several tracks become one number."""

    overall: str
    skipped: str
    metric: Metric

    @classmethod
    def of(cls, phase: Phase, metric: Metric) -> "Rule":
        """Return the phase's rule. Where 0 would reward skipping, the last place stands for it."""
        zero_is_bad = phase.overall == Overall.MEAN_SCORE and metric.higher_is_better
        if phase.skipped == Skipped.ZERO and not zero_is_bad:
            return cls(phase.overall, Skipped.LAST, metric)
        return cls(phase.overall, phase.skipped, metric)

    @property
    def is_by_rank(self) -> bool:
        return self.overall == Overall.MEAN_RANK

    @property
    def heading(self) -> str:
        return "Mean rank" if self.is_by_rank else f"Mean {self.metric.title}"

    def __str__(self) -> str:
        """State the rule in two sentences."""
        averaged = f"rank by {self.metric.title}" if self.is_by_rank else self.metric.title
        last = "one place below its last team" if self.is_by_rank else "its worst team's score"
        if_skipped: dict[str, str] = {
            Skipped.UNRANKED: "Only teams that entered every track get an overall rank.",
            Skipped.IGNORED: "A team's mean is over the tracks that it entered.",
            Skipped.ZERO: "A skipped track counts as 0.",
            Skipped.LAST: f"A skipped track counts as {last}.",
        }
        return f"Teams are ranked by their mean {averaged}. {if_skipped[self.skipped]}"


@dataclass(frozen=True)
class OverallTable:
    phase: Phase
    tracks: list[Track]
    metric: str
    """Which of the phase's rankings it is, as in `BoardView`."""
    metrics: list[Metric]
    """The metrics that its boards show."""
    rule: Rule
    rows: list[OverallRow]
    is_whole: bool
    """Whether it has every row. If not, it has at most the viewer's own, with no rank."""
    published_at: datetime | None
    part: Part

    @property
    def other_part(self) -> Part | None:
        return self.phase.other_part(self.part)

    @property
    def coverage(self) -> str:
        """What its scores cover, in words."""
        if self.part == Part.WHOLE:
            return "all of each track's datapoints"
        return f"{self.part.label} of each track"

    def rounded(self, of_tracks: Sequence[Precision], of_means: Precision) -> "OverallTable":
        """Return the table with its scores rounded. The ranks stay those of the exact scores."""
        rows = []
        for row in self.rows:
            results = [
                replace(result, score=precision.number(result.score)) if result else None
                for result, precision in zip(row.results, of_tracks, strict=True)
            ]
            mean = row.mean if self.rule.is_by_rank else of_means.number(row.mean)
            rows.append(replace(row, results=results, mean=mean))
        return replace(self, rows=rows)


def overall_table(views: Sequence[BoardView]) -> OverallTable:
    """Combine one or more boards of a phase. Rows with a mean come first, the best at the top.

    Of a published phase, a track that was added since is left out until it is published again.
    """
    views = [view for view in views if view.published_at] or views
    first = views[0]
    phase, deciding = first.board.phase, first.ranking[0]
    rule = Rule.of(phase, deciding)
    metrics = [deciding] if rule.is_by_rank else first.ranking
    stand_ins = {metric: [_stand_in(rule, metric, view) for view in views] for metric in metrics}

    keyed, without_mean = [], []
    for on_tracks in _rows_by_entrant(views):
        row = _overall_row(on_tracks, deciding)
        if _has_mean(row, rule, is_whole=first.is_whole):
            means = {m: _mean(rule, m, on_tracks, stand_ins[m]) for m in metrics}
            key = tuple(_goodness(rule, metric, mean) for metric, mean in means.items())
            keyed.append((key, replace(row, mean=means[deciding])))
        else:
            without_mean.append(row)
    ranks = ranks_of(key for key, row in keyed if not row.is_baseline)
    keyed.sort(key=lambda pair: pair[0], reverse=True)
    rows = [
        replace(row, rank=ranks[key]) if first.is_whole and not row.is_baseline else row
        for key, row in keyed
    ]
    rows += sorted(without_mean, key=lambda row: (row.is_baseline, -row.entered))
    if first.other_part:
        public = overall_table([view.on_public_part() for view in views])
        public_ranks = {row.team_id: row.rank for row in public.rows}
        rows = [replace(row, public_rank=public_ranks[row.team_id]) for row in rows]
    tracks = [view.board.track for view in views]
    return OverallTable(
        phase,
        tracks,
        first.metric,
        first.metrics,
        rule,
        rows,
        first.is_whole,
        first.published_at,
        first.part,
    )


def _rows_by_entrant(views: Sequence[BoardView]) -> list[list[Row | None]]:
    """Return, for each team and baseline in the order of their names, its row on each board."""
    entrants: dict[tuple[str, int, bool], list[Row | None]] = {}
    for place, view in enumerate(views):
        for row in view.rows:
            entrant = (row.name, row.team_id or 0, row.is_proxy)
            entrants.setdefault(entrant, [None] * len(views))[place] = row
    return [entrants[entrant] for entrant in sorted(entrants)]


def _overall_row(on_tracks: list[Row | None], metric: Metric) -> OverallRow:
    some = next(filter(None, on_tracks))
    results = [Result(metric.value_in(row.metrics), row.rank) if row else None for row in on_tracks]
    return OverallRow(some.name, some.team_id, some.is_proxy, results)


def _has_mean(row: OverallRow, rule: Rule, *, is_whole: bool) -> bool:
    """Whether the rule gives the row a mean, and the boards show all that it takes."""
    if rule.is_by_rank and (row.is_baseline or not is_whole):
        return False
    if row.entered == len(row.results):
        return True
    if rule.skipped == Skipped.LAST:
        return is_whole
    return rule.skipped != Skipped.UNRANKED


def _stand_in(rule: Rule, metric: Metric, view: BoardView) -> float | None:
    """Return what skipping this board counts as, or None if it is then left out of the mean."""
    if rule.skipped == Skipped.ZERO and metric.higher_is_better:
        return 0.0
    teams = [row for row in view.rows if row.rank]
    if rule.skipped not in (Skipped.LAST, Skipped.ZERO) or not teams:
        return None
    if rule.is_by_rank:
        return len(teams) + 1
    scores = [score for row in teams if (score := metric.value_in(row.metrics)) is not None]
    return min(scores, key=metric.goodness, default=None)


def _mean(
    rule: Rule, metric: Metric, on_tracks: list[Row | None], stand_ins: list[float | None]
) -> float | None:
    """Return an entrant's mean, which is undefined if one of its scores is."""
    values = []
    for row, stand_in in zip(on_tracks, stand_ins, strict=True):
        if row:
            value = row.rank if rule.is_by_rank else metric.value_in(row.metrics)
            if value is None:
                return None
            values.append(value)
        elif stand_in is not None:
            values.append(stand_in)
    return fmean(values)


def _goodness(rule: Rule, metric: Metric, value: float | None) -> float:
    """Return a number that is greater the better the value is. An undefined one is the worst."""
    if rule.is_by_rank and value is not None:
        return -value
    return metric.goodness(value)
