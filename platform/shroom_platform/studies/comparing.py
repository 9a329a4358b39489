"""Comparing two systems of a board, or all its pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shroom_platform.access.permissions import Viewer, can_read_predictions
from shroom_platform.access.scores import System, further_scores, systems_for, systems_on
from shroom_platform.boards.view import BoardView
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.studies.subjects.significance import pair_list, two_systems
from shroom_platform.studies.systems import (
    Datapoints,
    best_systems,
    datapoints_for,
    entry_name,
    names_of,
)
from shroom_platform.teams.membership import team_of
from shroom_scoring.analysis.errors import Disagreement, differing
from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.paired import Pair, all_pairs, is_significant


@dataclass(frozen=True)
class Choice:
    """The scores that a viewer may compare, and the two that they asked for."""

    offered: dict[int, str]
    """The name of each score's system, by the score's id."""
    wanted: Sequence[int | None]
    """The ids of the scores for sides A and B, with None for a side that was left open."""

    @property
    def is_allowed(self) -> bool:
        return all(pk is None or pk in self.offered for pk in self.wanted)


@dataclass(frozen=True)
class Disagreements:
    """The datapoints that two systems label differently, the starkest first."""

    datapoints: Datapoints
    predictions: list[list[Any]]
    """Each system's predictions, in the order of the datapoints."""
    found: list[Disagreement]

    @property
    def wins(self) -> list[int]:
        """On how many of them each system is the better one."""
        return [sum(each.better == side for each in self.found) for side in (0, 1)]


@dataclass(frozen=True)
class TwoSystems:
    systems: list[System]
    table: Exhibit
    disagreements: Disagreements | None
    """Where they differ, or None if the viewer may not see the gold and both sides' predictions."""


@dataclass(frozen=True)
class AllPairs:
    systems: list[System]
    table: Exhibit
    rows: list[tuple[System, list[tuple[Pair, System, bool]]]]
    """A row for each system but the first. It has a cell for each system ranked above it, with
    their pair, that other system, and whether their difference is significant."""


def choice_for(viewer: Viewer, view: BoardView, wanted: Sequence[int | None]) -> Choice:
    """Offer the viewer the board's rows, and then the other scores that they may see.

    Where several of a team's entries are offered, each is named, as the team's name fits them all.
    """
    offered = names_of(view.rows)
    further = further_scores(viewer, view, [pk for pk in wanted if pk])
    with_several = {entry.submission.team_id for pk, entry in further.items() if pk not in offered}
    for pk, entry in further.items():
        if entry.submission.team_id in with_several:
            offered[pk] = entry_name(entry)
    return Choice(offered, wanted)


def compare_two(
    viewer: Viewer, view: BoardView, choice: Choice, criterion: str = ""
) -> TwoSystems | None:
    """Compare the two chosen systems, or return None if there aren't two."""
    sides = [{pk: choice.offered[pk]} for pk in _fill_open_sides(viewer, view, choice)]
    systems = [
        each for side in sides for each in systems_on(view, side) or systems_for(viewer, side)
    ]
    if len(systems) < 2:
        return None
    table = two_systems(systems[0], systems[1], view.metrics, view.precision)
    return TwoSystems(systems, table, _disagreements(viewer, view, systems, criterion))


def _fill_open_sides(viewer: Viewer, view: BoardView, choice: Choice) -> list[int]:
    """Return the scores to compare. Open sides get the leader, the viewer's team, then the rest."""
    team = team_of(viewer, view.board.track.competition)
    own = [row.score_id for row in view.rows if team and row.team_id == team.pk]
    offered = list(choice.offered)
    preferred = dict.fromkeys([*offered[:1], *own, *offered])
    defaults = (pk for pk in preferred if pk not in choice.wanted)
    chosen = [pk or next(defaults, None) for pk in choice.wanted]
    return [pk for pk in chosen if pk]


def _disagreements(
    viewer: Viewer, view: BoardView, systems: list[System], criterion: str
) -> Disagreements | None:
    split = view.board.split
    if not can_read_predictions(viewer, split, {system.entry_id for system in systems}):
        return None
    datapoints = datapoints_for(viewer, split, view.version, criterion)
    if datapoints is None:
        return None
    first, second = (datapoints.predictions(system) for system in systems)
    if (judged := datapoints.judge(first)).is_empty:
        return None
    found = differing(judged, datapoints.judge(second))
    return Disagreements(datapoints, [first, second], found)


def compare_all(view: BoardView, metric: Metric) -> AllPairs | None:
    """Test every pair of the board's systems on a metric, or return None if there aren't two."""
    systems = best_systems(view)
    if len(systems) < 2:
        return None
    pairs = all_pairs([system.resampled for system in systems], metric.name)
    cells: list[list[tuple[Pair, System, bool]]] = [[] for _ in systems]
    for pair in pairs:
        shown = view.precision.pair(pair)
        cells[pair.second].append((shown, systems[pair.first], is_significant(pair.corrected)))
    rows = list(zip(systems, cells, strict=True))
    return AllPairs(systems, pair_list(systems, pairs, metric, view.precision), rows[1:])
