"""Studies of a board as a whole: the organizers' insights, and the pilot study."""

from collections.abc import Collection
from dataclasses import dataclass

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import systems_on, view_baselines, view_board
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.studies.subjects.dataset import agreement_table
from shroom_platform.studies.subjects.hard_items import Notes, item_lists
from shroom_platform.studies.subjects.pilot import baselines_to_study, pilot
from shroom_platform.studies.subjects.progress import progress
from shroom_platform.studies.subjects.tracks import compare_tracks
from shroom_platform.studies.systems import Datapoints, best_systems, datapoints_for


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


def insights_into(board: Board, organizer: Viewer, criterion: str = "") -> Insights | None:
    """Study the board as it stands now, even if it is published. None if it has no gold."""
    datapoints = datapoints_for(organizer, board.split, board.split.version, criterion)
    if datapoints is None:
        return None
    view = view_board(organizer, board, live=True)
    other_tracks = [
        view_board(organizer, other, live=True)
        for other in boards_of(board.track.competition)
        if other.phase == board.phase and other.track != board.track
    ]
    tracks, notes = compare_tracks(organizer, view, other_tracks)
    lists = item_lists(datapoints, best_systems(view))
    return Insights(
        datapoints, lists, agreement_table(datapoints), progress(organizer, board), tracks, notes
    )


def pilot_study_of(board: Board, viewer: Viewer, wanted: Collection[str]) -> PilotStudy | None:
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
    exhibits = pilot(datapoints, systems_on(view, chosen)) if chosen else []
    return PilotStudy(offered, chosen, exhibits)
