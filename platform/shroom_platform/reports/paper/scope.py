"""Which splits and boards a report covers, and whether any of them is hidden from the public."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import AnonymousUser

from shroom_platform.access import permissions
from shroom_platform.access.permissions import OPERATOR, Viewer
from shroom_platform.access.scores import rankings_for, view_board
from shroom_platform.boards.view import BoardView, by_phase, main_board
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import Split
from shroom_scoring.numbers import DECIMALS
from shroom_scoring.problems import listing, quote, refusal


@dataclass(frozen=True)
class ReportChoices:
    """What an organizer asks of a report. With no phase or tracks, it covers them all."""

    phase: str = ""
    tracks: Sequence[str] = ()
    decimals: int = DECIMALS


@dataclass(frozen=True)
class Scope:
    viewer: Viewer
    splits: list[Split]
    views: list[BoardView]
    """The boards that the appendix describes: those with a team, or else those with a baseline."""
    main: list[BoardView]
    """Every chosen board of the phase that the main exhibits are about."""

    @property
    def hidden(self) -> list[str]:
        """What the report reveals that isn't public, such as `the scores of test`."""
        phases = [view.board.phase for view in self.views]
        public = AnonymousUser()
        found = [f"the scores of {p}" for p in phases if not permissions.can_see_board(public, p)]
        for split in self.splits:
            if not permissions.can_know_of_split(public, split):
                found.append(f"the unreleased split {split.slug}")
            elif split.version.has_gold and not split.gold_is_public:
                found.append(f"figures of the hidden gold of {split.slug}")
        return list(dict.fromkeys(found))


def by_criterion(views: Sequence[BoardView]) -> dict[str, list[BoardView]]:
    """Return the same boards as each of several criteria ranks them, by the criterion's name."""
    found: dict[str, list[BoardView]] = {}
    for board in (view.board for view in views):
        rankings = board.split.kind.metrics.first_by_criterion(rankings_for(OPERATOR, board))
        for criterion, metric in rankings.items():
            found.setdefault(criterion, []).append(view_board(OPERATOR, board, metric))
    return found


def scope_of(competition: Competition, choices: ReportChoices) -> Scope:
    """Return what the report covers, or refuse a phase or track that the competition lacks.

    Every organizer may download a report, whoever asked for it, so it has their common rights.
    """
    splits, boards = _chosen(competition, choices)
    views = [
        view_board(OPERATOR, board) for board in sorted(boards, key=lambda board: board.phase.pk)
    ]
    shown = [view for view in views if view.has_teams] or [view for view in views if view.rows]
    if not views:
        return Scope(OPERATOR, splits, [], [])
    phase = main_board([view.board for view in shown or views]).phase
    return Scope(OPERATOR, splits, shown, by_phase(views)[phase])


def _chosen(competition: Competition, choices: ReportChoices) -> tuple[list[Split], list[Board]]:
    splits, boards = list(Split.objects.of(competition)), boards_of(competition)
    if not splits:
        raise refusal("no-data", "There is nothing to report yet. Import a split first.")
    if choices.phase:
        _refuse_unknown("phase", [choices.phase], [board.phase.slug for board in boards])
        boards = [board for board in boards if board.phase.slug == choices.phase]
        splits = [board.split for board in boards]
    if choices.tracks:
        _refuse_unknown("track", choices.tracks, [split.track.slug for split in splits])
        boards = [board for board in boards if board.track.slug in choices.tracks]
        splits = [split for split in splits if split.track.slug in choices.tracks]
    return splits, boards


def _refuse_unknown(noun: str, wanted: Sequence[str], known: Sequence[str]) -> None:
    for slug in wanted:
        if slug not in known:
            others = listing(dict.fromkeys(known)) or "none"
            text = f"There is no {noun} {quote(slug)} to report on. There are {others}."
            raise refusal(f"no-{noun}", text)


def privacy_warning(hidden: Sequence[str]) -> str:
    """Return the warning for a report that reveals these things, or "" if there are none."""
    if not hidden:
        return ""
    return f"Keep it private for now. It holds {', '.join(hidden)}."
