"""Fetching a board for a download."""

from django.http import Http404

from shroom_platform.access.permissions import Viewer
from shroom_platform.boards.exports import FORMATS
from shroom_platform.boards.overall import OverallTable
from shroom_platform.boards.view import BoardView
from shroom_platform.web import lookups


def exportable_board(
    viewer: Viewer, slug: str, phase: str, track: str, metric: str, *, live: bool, extension: str
) -> BoardView:
    """Return a board, if the viewer may see all its rows and the extension names a format."""
    view = lookups.board_view(viewer, slug, phase, track, metric, live=live)
    if extension not in FORMATS or not view.is_whole:
        raise Http404
    return view


def exportable_overall(
    viewer: Viewer, slug: str, phase: str, metric: str, *, live: bool, extension: str
) -> OverallTable:
    """Return a table of all tracks, on the terms of `exportable_board`."""
    table = lookups.overall(viewer, slug, phase, metric, live=live)
    if extension not in FORMATS or not table.is_whole:
        raise Http404
    return table
