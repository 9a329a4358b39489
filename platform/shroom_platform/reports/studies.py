"""What the pages of analysis show: a whole board, one entry, and comparisons of systems.

Each passes the gates, and leaves its heavy part to `studied`. So it may return a `Study` instead.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer, can_read_predictions
from shroom_platform.access.scores import (
    System,
    further_scores,
    state_of_boards,
    systems_for,
    systems_on,
    unpublished_changes,
    view_baselines,
    view_board,
    view_scores,
)
from shroom_platform.boards.view import BoardView
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets import store
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.reports.analyses import errors
from shroom_platform.reports.analyses.comparisons import (
    compare_tracks,
    covering,
    pair_list,
    two_systems,
)
from shroom_platform.reports.analyses.datasets import agreement_table
from shroom_platform.reports.analyses.errors import Notes, item_lists
from shroom_platform.reports.analyses.pilot import baselines_to_study, pilot
from shroom_platform.reports.analyses.progress import progress
from shroom_platform.reports.models import Study
from shroom_platform.reports.study_jobs import note_progress, studied
from shroom_platform.reports.systems import (
    Datapoints,
    best_systems,
    datapoints_for,
    entry_name,
    names_of,
)
from shroom_platform.submissions.models import Entry
from shroom_platform.teams.membership import team_of
from shroom_scoring.analysis.errors import Disagreement, confident_errors, differing
from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.paired import Pair, all_pairs, is_significant

EFFORT_PER_PAIR, EFFORT_PER_ROW, EFFORT_PER_BOARD = 1_000, 200, 50_000
"""What testing two systems, ranking a row and loading a board take. See `study_jobs.QUICK`."""


@dataclass(frozen=True)
class Insights:
    """What organizers can learn from a board about their data and their participants."""

    datapoints: Datapoints
    lists: list[tuple[Exhibit, Notes]]
    agreement: Exhibit | None
    charts: list[Exhibit]
    tracks: list[Exhibit]
    track_notes: list[str]

    @property
    def exhibits(self) -> list[Exhibit]:
        lists = [exhibit for exhibit, _ in self.lists]
        agreement = [self.agreement] if self.agreement else []
        return [*lists, *agreement, *self.charts, *self.tracks]


@dataclass(frozen=True)
class PilotStudy:
    """The pilot study of the chosen baselines. `offered` and `chosen` hold names by score id."""

    offered: dict[int, str]
    chosen: dict[int, str]
    exhibits: list[Exhibit]


def insights_into(board: Board, organizer: Viewer, criterion: str = "") -> Insights | Study | None:
    """Study the board as it stands now, even if it is published. None if it has no gold."""
    datapoints = datapoints_for(organizer, board.split, board.split.version, criterion)
    if datapoints is None:
        return None
    state, tracks = state_of_boards(organizer, board.phase), board.track.competition.tracks.count()
    found = studied(
        partial(_insights, board, datapoints),
        organizer,
        facts=(datapoints.facts, state.digest),
        effort=datapoints.effort * (tracks + state.rows // 4) + EFFORT_PER_BOARD * tracks,
    )
    if isinstance(found, Study):
        return found
    lists, agreement, compared, notes = found
    charts = progress(organizer, board, datapoints.ranking[0] if criterion else None)
    return Insights(datapoints, lists, agreement, charts, compared, notes)


def _insights(
    board: Board, datapoints: Datapoints
) -> tuple[list[tuple[Exhibit, Notes]], Exhibit | None, list[Exhibit], list[str]]:
    organizer = datapoints.viewer
    view = view_board(organizer, board, live=True)
    other_tracks = [
        view_board(organizer, other, live=True)
        for other in boards_of(board.track.competition)
        if other.phase == board.phase and other.track != board.track
    ]
    tracks, notes = compare_tracks(organizer, view, other_tracks)
    return item_lists(datapoints, best_systems(view)), agreement_table(datapoints), tracks, notes


def changes_to_publish(viewer: Viewer, phase: Phase) -> list[str] | Study:
    """Tell an organizer, in sentences, what publishing the phase again would change."""
    if not (phase.is_published and permissions.can_organize(viewer, phase.competition)):
        return []
    state = state_of_boards(viewer, phase)
    effort = EFFORT_PER_ROW * state.rows + EFFORT_PER_BOARD * phase.competition.tracks.count()
    work = partial(unpublished_changes, viewer, phase)
    return studied(work, viewer, facts=state.digest, effort=effort)


def pilot_study_of(
    board: Board, viewer: Viewer, wanted: Collection[str]
) -> PilotStudy | Study | None:
    """Study the baselines whose score ids are wanted, or all of them if none is.

    The result is None unless the viewer may see both the board and its gold.
    """
    if not permissions.can_see_board(viewer, board.phase):
        return None
    datapoints = datapoints_for(viewer, board.split, board.split.version)
    if datapoints is None:
        return None
    view = view_baselines(viewer, board)
    offered = baselines_to_study(view.rows)
    chosen = {pk: name for pk, name in offered.items() if str(pk) in wanted} or offered
    if not (systems := systems_on(view, chosen)):
        return PilotStudy(offered, chosen, [])
    found = studied(
        partial(pilot, datapoints, systems),
        viewer,
        facts=(datapoints.facts, [(each.entry_id, each.name) for each in systems]),
        effort=datapoints.effort * len(systems) // 2,
    )
    return found if isinstance(found, Study) else PilotStudy(offered, chosen, found)


Obstacle = Literal["scores-hidden", "not-scored", "gold-hidden"]
"""Why a viewer gets no study of an entry."""


@dataclass(frozen=True)
class EntryStudy:
    system: System
    datapoints: Datapoints
    slices: Exhibit
    confusion: Exhibit | None
    """None for a kind that doesn't tell right labels from wrong, which has no errors either."""
    charts: list[Exhibit]
    errors: list[int]
    """The positions of the datapoints with a wrong label, the most confident error first."""

    def exhibits(self) -> Iterator[Exhibit]:
        """Yield its tables. That of the errors comes last, as it reads every output."""
        yield from filter(None, [self.slices, self.confusion, *self.charts])
        if self.confusion:
            texts = store.outputs_of(self.datapoints.version, self.datapoints.split.kind)
            rows = [(at + 1, texts[at][0] or "", texts[at][1]) for at in self.errors]
            yield replace(self.error_list, rows=rows)

    @property
    def error_list(self) -> Exhibit:
        """The table by which the errors can be found in the split's file, without its rows."""
        caption = (
            f"Datapoints with a wrong label: {len(self.errors):,}. The most confident come first."
        )
        return Exhibit("errors", "Errors", caption, ["Number", "Id", "Output"], [])


def study_entry(entry: Entry, viewer: Viewer, criterion: str = "") -> EntryStudy | Study | Obstacle:
    """Study an entry on the last version that it was scored on, or say what prevents that."""
    scores = view_scores(viewer, entry.submission)
    if entry not in scores:
        return "scores-hidden"
    score = scores[entry]
    if score is None or not (systems := systems_for(viewer, {score.pk: entry_name(entry)})):
        return "not-scored"
    datapoints = datapoints_for(viewer, entry.split, score.version, criterion)
    if datapoints is None:
        return "gold-hidden"
    facts = (datapoints.facts, entry.pk)
    work = partial(_findings, datapoints, systems[0])
    found = studied(work, viewer, facts=facts, effort=datapoints.effort)
    return found if isinstance(found, Study) else EntryStudy(systems[0], datapoints, *found)


def _findings(
    datapoints: Datapoints, system: System
) -> tuple[Exhibit, Exhibit | None, list[Exhibit], list[int]]:
    """Return the slices, confusion matrix, charts and errors of an `EntryStudy`."""
    note_progress("Scoring each slice", 0, 2)
    predictions, unit = datapoints.predictions(system), datapoints.split.kind.display.unit
    slices = errors.slices(datapoints, predictions)
    note_progress("Finding the errors", 1, 2)
    judged = datapoints.judge(predictions)
    compared = errors.against_gold(datapoints, judged)
    if judged.is_empty:
        return slices, None, [compared] if compared else [], []
    charts = []
    if datapoints.analysis.criterion.has_sides:
        charts = [*errors.threshold_curves(judged, unit), errors.calibration(judged, unit)]
    return slices, compared, charts, confident_errors(judged)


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
    found: list[Disagreement]

    @property
    def wins(self) -> list[int]:
        """On how many of them each system is the better one."""
        return [sum(each.better == side for each in self.found) for side in (0, 1)]


@dataclass(frozen=True)
class TwoSystems:
    systems: list[System]
    table: Exhibit
    disagreements: Disagreements | Study | None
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
        each for side in sides for each in systems_on(view, side) or systems_for(viewer, side, view)
    ]
    if len(systems) < 2:
        return None
    table = two_systems(systems[0], systems[1], view.metrics, view.precision)
    table = covering(table, view)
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
) -> Disagreements | Study | None:
    split = view.board.split
    if not can_read_predictions(viewer, split, {system.entry_id for system in systems}):
        return None
    datapoints = datapoints_for(viewer, split, view.version, criterion)
    if datapoints is None:
        return None
    if not datapoints.analysis.can_judge:
        return None
    facts = (datapoints.facts, [system.entry_id for system in systems])
    work = partial(_differing, datapoints, systems)
    found = studied(work, viewer, facts=facts, effort=datapoints.effort // 2)
    return found if isinstance(found, Study) else Disagreements(datapoints, found)


def _differing(datapoints: Datapoints, systems: list[System]) -> list[Disagreement]:
    return differing(*(datapoints.judge(datapoints.predictions(system)) for system in systems))


def compare_all(viewer: Viewer, view: BoardView, metric: Metric) -> AllPairs | Study | None:
    """Test every pair of the board's systems on a metric, or return None if there aren't two."""
    systems = best_systems(view)
    if len(systems) < 2:
        return None
    scores, name = [system.resampled for system in systems], metric.name
    values = [
        (each.metrics.get(name), each.size, bytes(each.values.get(name, b""))) for each in scores
    ]
    pairs = studied(
        partial(all_pairs, scores, name),
        viewer,
        facts=(name, view.part, [system.score_id for system in systems], values),
        effort=EFFORT_PER_PAIR * math.comb(len(systems), 2),
    )
    if isinstance(pairs, Study):
        return pairs
    cells: list[list[tuple[Pair, System, bool]]] = [[] for _ in systems]
    for pair in pairs:
        shown = view.precision.pair(pair)
        cells[pair.second].append((shown, systems[pair.first], is_significant(pair.corrected)))
    rows = list(zip(systems, cells, strict=True))
    table = covering(pair_list(systems, pairs, metric, view.precision), view)
    return AllPairs(systems, table, rows[1:])
