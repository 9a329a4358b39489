"""The pages about a board as a whole: the organizers' insights, and the pilot study."""

from django.http.response import HttpResponseBase

from shroom_platform.competitions.models import Competition
from shroom_platform.studies.boards import insights_into, pilot_study_of
from shroom_platform.web import lookups
from shroom_platform.web.http import UserRequest, organizing, signed_in
from shroom_platform.web.studies.lookups import criterion_named, pilot_board
from shroom_platform.web.studies.pages import analysis_page, item_card

ITEMS_SHOWN = 8


@organizing
def insights(
    request: UserRequest, competition: Competition, phase: str, track: str
) -> HttpResponseBase:
    board = lookups.board(request.user, competition, phase, track)
    criterion = criterion_named(board, request.GET.get("criterion"))
    found = insights_into(board, request.user, criterion)
    if found is None:
        return analysis_page(request, board, "insights", {})
    lists = []
    for exhibit, notes in found.lists:
        cards = [
            item_card(found.datapoints, position, None) | {"note": note}
            for position, note in notes[:ITEMS_SHOWN]
        ]
        lists.append((exhibit, cards))
    context = {"insights": found, "lists": lists, "criterion": criterion}
    return analysis_page(request, board, "insights", context, found.exhibits)


@signed_in
def pilot_study(request: UserRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """Show the pilot study of the baselines whose score ids `?baseline=` gives, or of all."""
    board = pilot_board(request.user, slug, phase, track)
    study = pilot_study_of(board, request.user, request.GET.getlist("baseline"))
    return analysis_page(request, board, "pilot", {"study": study}, study.exhibits if study else ())
