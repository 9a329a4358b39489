"""Taking snapshots of published boards, and telling how they differ from today's boards.

A snapshot holds all that it shows, so that no later change alters published results.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime

from shroom_platform.baselines.models import Baseline
from shroom_platform.boards.models import OVERALL, Snapshot
from shroom_platform.boards.ranks import Row
from shroom_platform.boards.uncertainty import uncertainty_of
from shroom_platform.boards.view import (
    BoardView,
    official_board,
    rankings_on,
    stored_metric,
    stored_row,
    whole_board,
)
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import SplitVersion
from shroom_scoring.problems import listing


def take_snapshot(board: Board, metric: str, published_at: datetime) -> None:
    """Store one of the board's rankings as it stands now."""
    view = official_board(board, metric)
    Snapshot.objects.create(
        phase=board.phase,
        split=board.split,
        version=view.version,
        metric=metric,
        ranked_by=view.order,
        rows=[stored_row(row) for row in view.rows],
        metrics=[stored_metric(each) for each in view.metrics],
        uncertainty=uncertainty_of(view, view.rows),
        published_at=published_at,
    )


def gold_label(board: Board, version: SplitVersion) -> str:
    """Say which version of the gold some figures are on, or return "" if there is no doubt.

    There is doubt once the split of a published board is corrected, until it is published again.
    """
    if not board.phase.is_published:
        return ""
    snapshots = board.phase.snapshots.filter(split=board.split, metric=OVERALL).order_by("pk")
    official = snapshots.values_list("version__number", flat=True).last()
    current = board.split.version.number
    if official is None or official == current:
        return ""
    start = f"These figures are on version {version.number} of {board.split}"
    if version.number == official:
        return f"{start}, like the official results. Version {current} has corrected it since."
    return f"{start}, and the official results are on version {official}, so the two can differ."


def removed_baselines(rows: Iterable[Row]) -> set[int]:
    """Return the ids of the rows' baselines that were taken off the boards after publishing."""
    ids = [row.baseline_id for row in rows if row.baseline_id]
    return set(Baseline.objects.filter(pk__in=ids, is_removed=True).values_list("pk", flat=True))


def changes_since_publishing(phase: Phase) -> list[str]:
    """Say in sentences what publishing the phase again would change. Empty if nothing would."""
    if not phase.is_published:
        return []
    boards = [board for board in boards_of(phase.competition) if board.phase == phase]
    return list(dict.fromkeys(change for board in boards for change in _board_changes(board)))


def _board_changes(board: Board) -> Iterator[str]:
    then, now = whole_board(board), official_board(board)
    if then.published_at is None:
        yield f"The track {board.track} has been added."
        return
    if then.version != now.version:
        yield f"{board.split} has been corrected."
    if _columns(then) != _columns(now):
        yield "The metrics, or the order in which they rank, have changed."
    elif then.version == now.version and _has_other_intervals(then, now):
        yield "The intervals have changed."
    winners = [{row.team_id: row.name for row in v.rows if row.rank == 1} for v in (then, now)]
    if winners[0].keys() != winners[1].keys():
        was, would = (listing(each.values()) or "nobody" for each in winners)
        yield f"First place on {board.track} would go to {would}, and not to {was}."
    yield from _baseline_changes(then.rows, now.rows)
    yield from _team_changes(then, now)
    for metric in rankings_on(board):
        if metric != OVERALL and metric in rankings_on(board, live=True):
            views = whole_board(board, metric), official_board(board, metric)
            yield from _team_changes(*views)


def _columns(view: BoardView) -> tuple[list[str], list[str]]:
    return [metric.name for metric in view.metrics], view.order


def _has_other_intervals(then: BoardView, now: BoardView) -> bool:
    """Whether a published score has been resampled anew, as after its task got groups."""
    frozen, present = then.frozen_uncertainty or {}, uncertainty_of(now, now.rows)
    return any(frozen[score][0] != present[score][0] for score in frozen.keys() & present.keys())


def _baseline_changes(then: list[Row], now: list[Row]) -> Iterator[str]:
    before, after = (
        {(row.name, row.is_proxy): row.baseline_id for row in rows if row.baseline_id}
        for rows in (then, now)
    )
    for key in before | after:
        name, _ = key
        if key not in after:
            yield f"The baseline {name} has been removed."
        elif key not in before:
            yield f"The baseline {name} has been added."
        elif before[key] != after[key]:
            yield f"The baseline {name} has been replaced."


def _team_changes(then: BoardView, now: BoardView) -> Iterator[str]:
    before, after = ({row.team_id: row for row in view.rows if row.team_id} for view in (then, now))
    for team, row in (before | after).items():
        if team not in after:
            yield f'"{row.name}" is no longer on every board that it was on.'
        elif team not in before:
            yield f'"{row.name}" is on a board that it was not on.'
        else:
            old = before[team]
            if old.name != row.name:
                yield f'"{old.name}" has been renamed to "{row.name}".'
            if old.received_at != row.received_at:
                yield f'Another submission of "{row.name}" counts on {then.board.track}.'
            elif old.system != row.system:
                yield f'The system of "{row.name}" has another name.'
            if (old.rank, old.metrics) != (row.rank, row.metrics):
                yield f"Scores or ranks on {then.board.track} have changed."
