"""How a board's best score, entries and teams grew over time."""

import math

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import score_history
from shroom_platform.common.charts import Axis, Lines, Series
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry
from shroom_scoring.metrics import Metric

MOST_MOMENTS = 60
_UNITS = (("Days", 86_400), ("Hours", 3_600), ("Minutes", 60))


def progress(viewer: Viewer, board: Board, metric: Metric | None = None) -> list[Exhibit]:
    """Chart the best score and the activity over time, from the teams' eligible scored entries.

    The score is the one that ranks the board, unless another `metric` is given.
    """
    import pandas as pd  # slow to import, so the site starts without it

    competition = board.track.competition
    metric = metric or competition.ranking[0]
    entries = Entry.objects.eligible().filter(
        phase=board.phase, submission__team__disqualified_for=""
    )
    if not (history := score_history(viewer, competition, entries, board.split.version)):
        return []
    start, values = history[0].received_at, [metric.value_in(each.metrics) for each in history]
    sent = pd.DataFrame(history)
    sent["value"], sent["goodness"] = pd.Series(values), list(map(metric.goodness, values))
    seconds = (sent.received_at - start).dt.total_seconds()
    unit, length = next((u for u in _UNITS if seconds.max() >= 2 * u[1]), ("Seconds", 1))
    sent["x"] = seconds / length
    sent["when"] = sent.received_at.dt.strftime("%Y-%m-%d %H:%M:%S")
    sent["Entries"], sent["Teams"] = sent.index + 1, (~sent.team.duplicated()).cumsum()
    end = float(sent.x.max())
    clock = Axis(f"{unit} since {start:%d %b %Y, %H:%M} UTC", (0, end or 1))

    step = len(sent) // MOST_MOMENTS + 1
    shown = sent.iloc[(len(sent) - 1) % step :: step]
    series = [Series(n, list(zip(shown.x, shown[n], strict=True))) for n in ("Entries", "Teams")]
    activity = Exhibit(
        "activity",
        "Entries and teams so far",
        "Withdrawn, void and outdated entries are left out, as are disqualified teams.",
        ["Received (UTC)", "Entries", "Teams"],
        shown[["when", "Entries", "Teams"]].to_numpy().tolist(),
        Lines(
            clock, Axis("Number so far", (0, len(sent)), integers_only=True), series, in_steps=True
        ),
    )
    records = sent[sent.goodness > sent.goodness.cummax().shift(fill_value=-math.inf)]
    if records.empty:
        return [activity]
    points = list(zip(records.x, records.value, strict=True))
    best = Exhibit(
        "best-so-far",
        "The best score so far",
        f"Each entry that set a record in {metric.title}, whether or not it counts in the end. "
        f"The scores cover {board.phase.live_part.label}.",
        ["Received (UTC)", "Team", metric.title],
        records[["when", "team", "value"]].to_numpy().tolist(),
        Lines(
            clock,
            Axis(metric.title),
            [Series("Best entry", [*points, (end, points[-1][1])])],
            in_steps=True,
        ),
    )
    return [best, activity]
