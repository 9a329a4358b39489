from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.access.boards import view_board
from shroom_platform.access.permissions import Viewer
from shroom_platform.boards.exports import FORMATS, file_name
from shroom_platform.boards.standings import rankings_of
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView
from shroom_platform.datasets.boards import Board
from shroom_platform.studies.drawing import bar_scale
from shroom_platform.submissions.queueing import being_scored
from shroom_platform.teams.membership import team_of
from shroom_platform.web import lookups
from shroom_platform.web.boards.sorting import sort_rows
from shroom_platform.web.http import competition_page, download

PAGE_SIZE = 100


def leaderboards(request: HttpRequest, slug: str) -> HttpResponse:
    """Go to the board that matters most: the latest official one, else the latest that opened."""
    competition = lookups.competition(request.user, slug)
    boards = lookups.boards(request.user, competition)
    if not boards:
        return competition_page(request, competition, "boards/none.html", {})
    weight = {"published": 2, "open": 1, "closed": 1}
    latest = max(reversed(boards), key=lambda board: weight.get(board.phase.state, 0)).phase
    return redirect(next(board for board in boards if board.phase == latest))


def _view(request: HttpRequest, slug: str, phase: str, track: str) -> BoardView:
    found = lookups.board(request.user, lookups.competition(request.user, slug), phase, track)
    return view_board(
        request.user, found, request.GET.get("metric", ""), live="live" in request.GET
    )


def board_tabs(viewer: Viewer, shown: Board) -> dict[str, Any]:
    """The context of `boards/base.html`. A phase's tab keeps the track where it can."""
    boards = lookups.boards(viewer, shown.track.competition)
    by_phase = {b.phase: b for b in boards} | {b.phase: b for b in boards if b.track == shown.track}
    tracks = [other for other in boards if other.phase == shown.phase]
    return {"board": shown, "phase_tabs": by_phase.values(), "track_tabs": tracks}


def board(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponse:
    view = _view(request, slug, phase, track)
    shown, competition = view.board, view.board.track.competition
    headings, rows = sort_rows(view, request.GET.get("sort", ""))
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    team = team_of(request.user, competition)
    own = [row for row in rows if team and row.team_id == team.pk and row not in page.object_list]
    sure = with_uncertainty(view, [*page, *own])
    rankings = rankings_of(competition, shown.phase)
    context = {
        "view": view,
        **board_tabs(request.user, shown),
        "metric_tabs": [metric for metric in competition.kind.metrics if metric.name in rankings],
        "headings": headings,
        "page": page,
        "rows": sure,
        "leader": next((row for row in view.rows if row.rank), None),
        "scales": {
            metric.name: bar_scale(each.intervals[metric.name] for each in sure)
            for metric in competition.kind.metrics
        },
        "being_scored": view.is_whole and not view.published_at and being_scored(shown),
        "formats": {extension: title for extension, (title, _) in FORMATS.items()},
    }
    return competition_page(request, competition, "boards/board.html", context)


def export_board(
    request: HttpRequest, slug: str, phase: str, track: str, extension: str
) -> HttpResponseBase:
    view = _view(request, slug, phase, track)
    if extension not in FORMATS or not view.is_whole:
        raise Http404
    return download(file_name(view, extension), [FORMATS[extension][1](view)])
