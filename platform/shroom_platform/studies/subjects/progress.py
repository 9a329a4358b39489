"""How a board's best score, entries and teams grew over time."""

from collections.abc import Sequence
from datetime import UTC, datetime

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import score_history
from shroom_platform.common.charts import Axis, Lines, Series
from shroom_platform.common.exhibits import Content, Exhibit
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry

MOST_MOMENTS = 60
_UNITS = (("Days", 86_400), ("Hours", 3_600), ("Minutes", 60))

_Count = tuple[datetime, int, int]
"""A moment, with the numbers of entries and of teams up to it."""


def _written(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


class _Clock:
    """Time since the first entry, in the unit that suits the whole span."""

    def __init__(self, moments: Sequence[datetime]) -> None:
        self._start = moments[0]
        span = (moments[-1] - self._start).total_seconds()
        unit, self._seconds = next((u for u in _UNITS if span >= 2 * u[1]), ("Seconds", 1))
        title = f"{unit} since {self._start.astimezone(UTC):%d %b %Y, %H:%M} UTC"
        self.axis = Axis(title, (0, self(moments[-1]) or 1))

    def __call__(self, moment: datetime) -> float:
        return (moment - self._start).total_seconds() / self._seconds


def progress(viewer: Viewer, board: Board) -> list[Exhibit]:
    """Chart the best score and the activity over time, from the teams' eligible scored entries."""
    metric = board.track.competition.ranking[0]
    entries = Entry.objects.eligible().filter(
        phase=board.phase, submission__team__disqualified_for=""
    )
    history = score_history(viewer, board.track.competition, entries, board.split.version)
    scores = [(each.received_at, each.team, each.metrics) for each in history]
    if not scores:
        return []
    clock = _Clock([moment for moment, _, _ in scores])
    records: list[tuple[datetime, str, float]] = []
    counts: list[_Count] = []
    teams = set()
    for number, (moment, team, metrics) in enumerate(scores, start=1):
        teams.add(team)
        counts.append((moment, number, len(teams)))
        value = metric.value_in(metrics or {})
        record = records[-1][2] if records else None
        if value is not None and metric.goodness(value) > metric.goodness(record):
            records.append((moment, team, value))
    activity = _activity(clock, _thinned(counts))
    if not records:
        return [activity]
    points = [(clock(moment), value) for moment, _, value in records]
    points.append((clock(scores[-1][0]), records[-1][2]))
    rows: list[list[Content]] = [[_written(moment), team, value] for moment, team, value in records]
    best = Exhibit(
        "best-so-far",
        "The best score so far",
        f"Each entry that set a record in {metric.title}, whether or not it counts in the end.",
        ["Received (UTC)", "Team", metric.title],
        rows,
        Lines(clock.axis, Axis(metric.title), [Series("Best entry", points)], in_steps=True),
    )
    return [best, activity]


def _thinned(counts: Sequence[_Count]) -> Sequence[_Count]:
    """Keep at most `MOST_MOMENTS` evenly spaced counts, always with the last."""
    step = len(counts) // MOST_MOMENTS + 1
    return counts[(len(counts) - 1) % step :: step]


def _activity(clock: _Clock, counts: Sequence[_Count]) -> Exhibit:
    series = [
        Series("Entries", [(clock(moment), entries) for moment, entries, _ in counts]),
        Series("Teams", [(clock(moment), teams) for moment, _, teams in counts]),
    ]
    y_axis = Axis("Number so far", (0, counts[-1][1]), integers_only=True)
    return Exhibit(
        "activity",
        "Entries and teams so far",
        "Withdrawn, void and outdated entries are left out, as are disqualified teams.",
        ["Received (UTC)", "Entries", "Teams"],
        [[_written(moment), entries, teams] for moment, entries, teams in counts],
        Lines(clock.axis, y_axis, series, in_steps=True),
    )
