"""Two systems compared, and all pairs of a board."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.boards import view_board
from shroom_platform.access.permissions import Viewer, can_open
from shroom_platform.accounts.models import User
from shroom_platform.boards.view import BoardView
from shroom_platform.studies.subjects.significance import pair_list, two_systems
from shroom_platform.studies.systems import (
    System,
    datapoints_for,
    entry_name,
    load_systems,
    names_of,
)
from shroom_platform.submissions.models import Score
from shroom_platform.teams.membership import team_of
from shroom_platform.web.studies.pages import analysis_page, board_at, card
from shroom_scoring.analysis.errors import differing
from shroom_scoring.uncertainty.paired import all_pairs, is_real

MOST_OFFERED = 100
ITEMS_PER_PAGE = 10


def compare(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """`a` and `b` are scores. By default, the leader and the viewer's team, or the runner-up."""
    board = board_at(request.user, slug, phase, track)
    view = view_board(
        request.user, board, request.GET.get("metric", ""), live="live" in request.GET
    )
    wanted = [_score_on(view, request.GET.get(side, "")) for side in "ab"]
    on_board = names_of(view.rows)
    others = _further_scores(request.user, view, [pk for pk in wanted if pk])
    offered = on_board | {pk: name for pk, name in others.items() if pk not in on_board}
    if any(pk and pk not in offered for pk in wanted):
        raise Http404
    team = team_of(request.user, board.track.competition)
    own = [row.score_id for row in view.rows if team and row.team_id == team.pk]
    defaults = (
        pk for pk in dict.fromkeys([*list(offered)[:1], *own, *offered]) if pk not in wanted
    )
    chosen = [pk or next(defaults, 0) for pk in wanted]
    systems = [each for pk in chosen if pk for each in load_systems({pk: offered[pk]})]
    if len(systems) < 2:
        return analysis_page(request, board, "compare", {"view": view})
    first, second = systems
    table = two_systems(first, second, board.split.kind.metrics)
    context = {
        "view": view,
        "sides": [("a", "System A", first), ("b", "System B", second)],
        "offered": offered,
        "table": table,
        "shows_gold": permissions.can_see_gold(request.user, board.split),
        **_differing_items(request, view, first, second),
    }
    return analysis_page(request, board, "compare", context, [table])


def _score_on(view: BoardView, text: str) -> int:
    """Zero for none. Official results may be on another version than the score that was named."""
    if not text:
        return 0
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise Http404
    return get_object_or_404(Score, entry__scores=int(text), version=view.version).pk


def _further_scores(viewer: Viewer, view: BoardView, wanted: list[int]) -> dict[int, str]:
    """Beside a board's rows: the viewer's own entries, and those asked for that they may see."""
    board = view.board
    scores = Score.objects.filter(entry__phase=board.phase, version=view.version)
    scores = scores.filter(metrics__isnull=False).defer("entry__packed").order_by("-pk")
    scores = scores.select_related("entry__submission__team", "entry__submission__baseline")
    found = [
        score
        for score in scores.filter(pk__in=wanted)
        if can_open(viewer, score.entry.submission)
        and permissions.can_see_scores(viewer, score.entry)
    ]
    team = team_of(viewer, board.track.competition)
    own = list(scores.filter(entry__submission__team=team)[:MOST_OFFERED]) if team else []
    if own and permissions.can_see_scores(viewer, own[0].entry):
        found += own
    return {score.pk: entry_name(score.entry) for score in found}


def _differing_items(
    request: HttpRequest, view: BoardView, first: System, second: System
) -> dict[str, Any]:
    viewer, split = request.user, view.board.split
    if not isinstance(viewer, User):
        return {}
    entries = {first.entry_id, second.entry_id}
    if permissions.readable_entries(viewer, split).filter(pk__in=entries).count() < len(entries):
        return {}
    if not (datapoints := datapoints_for(viewer, split, view.version)):
        return {}
    sides = [(system, datapoints.predictions(system)) for system in (first, second)]
    found = differing(*(datapoints.judge(predictions) for _, predictions in sides))
    page = Paginator(found, ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    return {
        "shows_items": True,
        "page": page,
        "wins": [sum(each.better == side for each in found) for side in (0, 1)],
        "items": [
            [
                card(datapoints, each.position, system.entry_id, predictions[each.position])
                | {"side": "AB"[side], "name": system.name, "is_better": each.better == side}
                for side, (system, predictions) in enumerate(sides)
            ]
            for each in page
        ],
    }


def pairs(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    board = board_at(request.user, slug, phase, track)
    view = view_board(request.user, board, live="live" in request.GET)
    metrics = {metric.name: metric for metric in board.split.kind.metrics}
    metric = metrics.get(request.GET.get("metric") or view.order[0])
    if metric is None:
        raise Http404
    systems = load_systems(names_of(view.rows))
    context: dict[str, Any] = {"view": view, "metric": metric}
    if len(systems) < 2:
        return analysis_page(request, board, "pairs", context)
    found = all_pairs([system.resampled for system in systems], metric.name)
    rows: list[tuple[System, list[Any]]] = [(system, []) for system in systems]
    for pair in found:
        rows[pair.second][1].append((pair, systems[pair.first], is_real(pair.corrected)))
    table = pair_list(systems, found, metric)
    context |= {"systems": systems, "rows": rows[1:], "table": table}
    return analysis_page(request, board, "pairs", context, [table])
