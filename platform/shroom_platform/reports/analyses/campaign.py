"""A phase over all its tracks: the scores by track, and who took part."""

from collections.abc import Sequence
from statistics import median

from django.db.models import Count, QuerySet

from shroom_platform.boards.overall import OverallRow, OverallTable
from shroom_platform.boards.view import BoardView
from shroom_platform.common.charts import Axis, Strip, Strips
from shroom_platform.common.exhibits import Content, Exhibit, or_dash
from shroom_platform.submissions.models import Entry


def _scores_on(table: OverallTable, place: int, *, baselines: bool) -> list[tuple[float, str]]:
    """Return the teams' or the baselines' scores on a track, with their names, the best first."""
    scores = [
        (result.score, _short_label(row))
        for row in table.rows
        if row.is_baseline == baselines
        and (result := row.results[place])
        and result.score is not None
    ]
    return sorted(scores, key=lambda pair: -table.rule.metric.goodness(pair[0]))


def _short_label(row: OverallRow) -> str:
    return f"{row.name} (proxy)" if row.is_proxy else row.name


def best_by_track(table: OverallTable) -> Exhibit:
    """Tabulate each track's best team, its median team and its best baseline."""
    metric = table.rule.metric
    rows: list[list[Content]] = []
    best = set()
    for place, track in enumerate(table.tracks):
        teams, baselines = (_scores_on(table, place, baselines=each) for each in (False, True))
        top, baseline = (scores[0][0] if scores else None for scores in (teams, baselines))
        leaders = ", ".join(name for score, name in teams if score == top)
        middle = median(score for score, _ in teams) if teams else None
        row: list[Content] = [track.title, leaders, or_dash(top), or_dash(middle)]
        rows.append([*row, or_dash(baseline), baselines[0][1] if baselines else None])
        best.add((place, 2 if metric.goodness(top) >= metric.goodness(baseline) else 4))
    headings = ["Track", "Best team", "Best", "Median", "Baseline", "Which baseline"]
    caption = f"The {metric.title} of the best team, of the median team and of the best baseline."
    names = {row[-1] for row in rows} - {None}
    if not names:
        headings = headings[:4]
        caption = f"The {metric.title} of the best team and of the median team."
    elif len(names) == 1:
        headings = headings[:5]
        caption += f" That baseline is {names.pop()}."
    rows = [row[: len(headings)] for row in rows]
    return Exhibit("best-by-track", "The best results by track", caption, headings, rows, best=best)


def scores_by_track(table: OverallTable) -> Exhibit | None:
    """Chart every team's score on each track. None if no team has a score that is defined."""
    metric = table.rule.metric
    strips, rows = [], list[list[Content]]()
    for place, track in enumerate(table.tracks):
        teams, baselines = (_scores_on(table, place, baselines=each) for each in (False, True))
        baseline = baselines[0][0] if baselines else None
        strips.append(Strip(track.title, [score for score, _ in teams], baseline))
        rows += [[track.title, name, score] for score, name in teams]
    if not rows:
        return None
    direction = "" if metric.higher_is_better else " (lower is better)"
    return Exhibit(
        "scores-by-track",
        "Scores by track",
        f"Each dot is one team's {metric.title}.",
        ["Track", "Team", metric.title],
        rows,
        Strips(Axis(metric.title + direction), strips),
        groups=1,
    )


def participation_by_track(views: Sequence[BoardView]) -> Exhibit:
    """Tabulate the teams and entries of each track of one phase, and of all tracks together."""
    phase = views[0].board.phase
    sent = phase.entries.filter(submission__team__isnull=False)
    rows: list[list[Content]] = [
        [view.board.track.title, *_counts(sent.filter(split=view.board.split), [view])]
        for view in views
    ]
    caption = "Teams that sent anything, those that have a rank, and the entries that they sent."
    if len(views) > 1:
        on_any = sent.filter(split__in=[view.board.split for view in views])
        rows.append(["Total", *_counts(on_any, views)])
        caption += " The total counts each team once."
    title, headings = f"Participation in the {phase} phase", ["Track", "Teams", "Ranked", "Entries"]
    return Exhibit("participation-by-track", title, caption, headings, rows)


def _counts(entries: QuerySet[Entry], views: Sequence[BoardView]) -> list[int]:
    sent = entries.aggregate(teams=Count("submission__team", distinct=True), all=Count("pk"))
    ranked = {row.team_id for view in views for row in view.rows if row.rank}
    return [sent["teams"], len(ranked), sent["all"]]
