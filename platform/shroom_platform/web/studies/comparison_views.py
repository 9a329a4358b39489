"""The pages that compare two systems, or all pairs of a board."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from shroom_platform.access import permissions
from shroom_platform.access.scores import System
from shroom_platform.studies.comparing import Disagreements, compare_all, compare_two
from shroom_platform.web.lookups import board_view
from shroom_platform.web.studies import lookups
from shroom_platform.web.studies.pages import analysis_page, item_card

ITEMS_PER_PAGE = 10


def compare(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """Compare the two scores whose ids are `?a=` and `?b=`. Either may be left out."""
    viewer, query = request.user, request.GET
    view = board_view(viewer, slug, phase, track, query.get("metric", ""), live="live" in query)
    board = view.board
    choice = lookups.choice_of_scores(viewer, view, query.get("a", ""), query.get("b", ""))
    criterion = lookups.criterion_named(board, query.get("criterion"))
    found = compare_two(viewer, view, choice, criterion)
    if found is None:
        return analysis_page(request, board, "compare", {"view": view})
    first, second = found.systems
    context = {
        "view": view,
        "sides": [("a", "System A", first), ("b", "System B", second)],
        "offered": choice.offered,
        "table": found.table,
        "criterion": criterion,
        "shows_gold": permissions.can_see_gold(viewer, board.split),
    }
    if found.disagreements:
        context |= _page_of_items(found.systems, found.disagreements, query.get("page"))
    return analysis_page(request, board, "compare", context, [found.table], view.version)


def _page_of_items(
    systems: list[System], disagreements: Disagreements, number: str | None
) -> dict[str, Any]:
    """Return the context for one page of disagreements, with a card for each side of each."""
    page = Paginator(disagreements.found, ITEMS_PER_PAGE).get_page(number)
    items = []
    for each in page:
        cards = []
        for side, system in enumerate(systems):
            prediction = disagreements.predictions[side][each.position]
            card = item_card(disagreements.datapoints, each.position, system.entry_id, prediction)
            label = {"side": "AB"[side], "name": system.name, "is_better": each.better == side}
            cards.append(card | label)
        items.append(cards)
    return {"shows_items": True, "page": page, "wins": disagreements.wins, "items": items}


def pairs(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """Compare all pairs of the board's systems on the metric that `?metric=` names."""
    view = board_view(request.user, slug, phase, track, live="live" in request.GET)
    board = view.board
    metric = lookups.metric_named(view, request.GET.get("metric"))
    context: dict[str, Any] = {"view": view, "metric": metric}
    found = compare_all(view, metric)
    if found is None:
        return analysis_page(request, board, "pairs", context)
    context |= {"systems": found.systems, "rows": found.rows, "table": found.table}
    return analysis_page(request, board, "pairs", context, [found.table], view.version)
