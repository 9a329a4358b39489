"""Which scores and predictions a viewer may analyse, beyond the rows of a board."""

from collections.abc import Collection

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.accounts.models import User
from shroom_platform.boards.view import BoardView
from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Score
from shroom_platform.teams.membership import team_of

MOST_OWN_SCORES = 100


def further_scores(viewer: Viewer, view: BoardView, wanted: Collection[int]) -> list[Score]:
    """Return the wanted scores that the viewer may see, and then their own team's latest ones.

    Only scores of the board's phase and version count, as no others can be compared with its rows.
    """
    board = view.board
    scores = (
        Score.objects.filter(entry__phase=board.phase, version=view.version, metrics__isnull=False)
        .select_related("entry__submission__team", "entry__submission__baseline")
        .defer("entry__packed")
        .order_by("-pk")
    )
    found = [
        score
        for score in scores.filter(pk__in=wanted)
        if permissions.can_see_submission_or_baseline(viewer, score.entry.submission)
        and permissions.can_see_scores(viewer, score.entry)
    ]
    if team := team_of(viewer, board.track.competition):
        own = list(scores.filter(entry__submission__team=team)[:MOST_OWN_SCORES])
        if own and permissions.can_see_scores(viewer, own[0].entry):
            found += own
    return found


def can_read_predictions(viewer: Viewer, split: Split, entry_ids: set[int]) -> bool:
    """Whether the viewer may see the predictions of all these entries, datapoint by datapoint."""
    if not isinstance(viewer, User):
        return False
    readable = permissions.readable_entries(viewer, split).filter(pk__in=entry_ids)
    return readable.count() == len(entry_ids)
