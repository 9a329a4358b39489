"""A board as a whole: the organizers' insights, and the pilot study."""

from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase

from shroom_platform.access import permissions
from shroom_platform.boards.ranking import rank_board
from shroom_platform.boards.view import whole_board
from shroom_platform.studies.subjects import hard_items
from shroom_platform.studies.subjects.dataset import agreement_table
from shroom_platform.studies.subjects.pilot import pilot, studied
from shroom_platform.studies.subjects.progress import progress
from shroom_platform.studies.subjects.tracks import compare_tracks
from shroom_platform.studies.systems import datapoints_for, load_systems, names_of
from shroom_platform.web import lookups
from shroom_platform.web.http import UserRequest, signed_in
from shroom_platform.web.studies.pages import analysis_page, board_at, card

ITEMS_SHOWN = 8


@signed_in
def insights(request: UserRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """For organizers, so it is about the board as it stands now."""
    competition = lookups.organized_competition(request.user, slug)
    board = lookups.board(request.user, competition, phase, track)
    datapoints = datapoints_for(request.user, board.split, board.split.version)
    if datapoints is None:
        return analysis_page(request, board, "insights", {})
    view = whole_board(board, live=True)
    others = [
        whole_board(other, live=True)
        for other in lookups.boards(request.user, competition)
        if other.phase == board.phase and other.track != board.track
    ]
    tracks, notes = compare_tracks(view, others)
    lists = hard_items.item_lists(datapoints, load_systems(names_of(view.rows)))
    agreement, charts = agreement_table(datapoints), progress(board)
    context = {
        "has_gold": True,
        "lists": [
            (
                exhibit,
                [card(datapoints, at, None) | {"note": note} for at, note in notes[:ITEMS_SHOWN]],
            )
            for exhibit, notes in lists
        ],
        "agreement": agreement,
        "charts": charts,
        "tracks": tracks,
        "track_notes": notes,
    }
    exhibits = [*(exhibit for exhibit, _ in lists), *filter(None, [agreement]), *charts, *tracks]
    return analysis_page(request, board, "insights", context, exhibits)


@signed_in
def pilot_study(request: UserRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """`baseline` picks the baselines, by their scores. By default, all of them."""
    board = board_at(request.user, slug, phase, track)
    if not board.split.kind.has_pilot_study:
        raise Http404
    datapoints = permissions.can_see_board(request.user, board.phase) and datapoints_for(
        request.user, board.split, board.split.version
    )
    if not datapoints:
        return analysis_page(request, board, "pilot", {})
    offered = studied(rank_board(board))
    wanted = request.GET.getlist("baseline")
    chosen = {pk: name for pk, name in offered.items() if str(pk) in wanted} or offered
    exhibits = pilot(datapoints, load_systems(chosen)) if chosen else []
    context: dict[str, Any] = {"has_gold": True, "offered": offered, "chosen": chosen}
    return analysis_page(request, board, "pilot", context | {"exhibits": exhibits}, exhibits)
