"""A board's results, and who took part."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Count

from shroom_platform.baselines.models import Baseline
from shroom_platform.boards.uncertainty import RowWithUncertainty, with_uncertainty
from shroom_platform.boards.view import BoardView
from shroom_platform.common.charts import Axis, Range, Ranges
from shroom_platform.common.exhibits import Content, Exhibit, best_in_columns
from shroom_platform.reports.systems import MOST_ANALYSED, names_of
from shroom_platform.submissions.models import Entry
from shroom_scoring.metrics import Metric
from shroom_scoring.numbers import format_range


def participation(views: Sequence[BoardView]) -> Exhibit:
    """Tabulate how many teams and entries each board had."""
    rows: list[list[Content]] = []
    for view in views:
        board = view.board
        entries = Entry.objects.filter(
            phase=board.phase, split=board.split, submission__team__isnull=False
        )
        sent = entries.aggregate(teams=Count("submission__team", distinct=True), all=Count("pk"))
        ranked = sum(row.rank is not None for row in view.rows)
        counts = [sent["teams"], ranked, sent["all"], entries.eligible().count()]
        rows.append([str(board.phase), str(board.track), board.phase.state, *counts])
    return Exhibit(
        "participation",
        "Participation",
        "Teams that sent anything, and those with a rank. Valid entries are those that aren't "
        "withdrawn, void or outdated.",
        ["Phase", "Track", "State", "Teams", "Ranked", "Entries", "Valid"],
        rows,
    )


def _estimates(each: RowWithUncertainty, metrics: Sequence[Metric]) -> list[Content]:
    return [each.estimate(metric.name) for metric in metrics]


def _with_best(exhibit: Exhibit, first_column: int, metrics: Sequence[Metric]) -> Exhibit:
    """Return the exhibit with the best score in bold, in each of these metrics' columns."""
    columns = dict(enumerate(metrics, first_column))
    return replace(exhibit, best=best_in_columns(exhibit.rows, columns))


def results(view: BoardView) -> list[Exhibit]:
    """Return the board with a figure of its first metric, and a table of any other metrics."""
    rows, names = with_uncertainty(view, view.rows), names_of(view.rows)
    first, version = view.ranking[0], view.version
    status = "Official results" if view.published_at else "Provisional results"
    ranges = [
        Range(names[each.row.score_id], value, interval, each.row.baseline_id is not None)
        for each in rows[:MOST_ANALYSED]
        if (value := each.row.metrics[first.name]) is not None
        and (interval := each.intervals[first.name])
    ]
    caption = (
        f"{status} on {view.coverage or view.part.label} (split {version.content_hash[:12]}), with "
        "95% intervals and the ranks that each team could hold. A dagger marks the teams that "
        f"can't be told apart from the leader by {first.title}, at 5% and with no correction."
    )
    if len(rows) > MOST_ANALYSED:
        caption += f" The figure has the best {MOST_ANALYSED}."
    direction = "" if first.higher_is_better else " (lower is better)"
    chart = Ranges(Axis(f"{first.title}{direction}, with its 95% interval"), Axis("System"), ranges)
    board = Exhibit(
        "results",
        "Results",
        caption,
        ["Rank", "Could be", "System", *(metric.title for metric in view.ranking), "Level"],
        [
            [
                *(each.row.rank, format_range(each.rank_range), names[each.row.score_id]),
                *_estimates(each, view.ranking),
                "†" if each.is_level else "",
            ]
            for each in rows
        ],
        chart if ranges else None,
    )
    board = _with_best(board, 3, view.ranking)
    others = [metric for metric in view.metrics if metric not in view.ranking]
    if not others:
        return [board]
    further = Exhibit(
        "further-results",
        "Further metrics",
        "With 95% intervals.",
        ["System", *(metric.title for metric in others)],
        [[names[each.row.score_id], *_estimates(each, others)] for each in rows],
    )
    return [board, _with_best(further, 1, others)]


def baselines(view: BoardView) -> tuple[Exhibit, list[str]] | None:
    """Tabulate the board's baselines, with a note on how each was made. None if it has none."""
    rows = [row for row in view.rows if row.baseline_id]
    if not rows:
        return None
    names, stored = names_of(rows), Baseline.objects.in_bulk([row.baseline_id for row in rows])
    place = {row.score_id: number for number, row in enumerate(view.rows)}
    teams = [place[row.score_id] for row in view.rows if row.rank]
    exhibit = Exhibit(
        "baselines",
        "Baselines",
        "With 95% intervals, and how many teams each is behind. A proxy ran on another model "
        "than the one that its method names.",
        ["Baseline", *(metric.title for metric in view.ranking), "Teams ahead"],
        [
            [
                names[each.row.score_id],
                *_estimates(each, view.ranking),
                sum(team < place[each.row.score_id] for team in teams),
            ]
            for each in with_uncertainty(view, rows)
        ],
    )
    made = [stored[row.baseline_id] for row in rows]
    notes = [" ".join([f"{b.name}:", b.method, *b.notes]) for b in made if b.method or b.notes]
    return _with_best(exhibit, 1, view.ranking), notes
