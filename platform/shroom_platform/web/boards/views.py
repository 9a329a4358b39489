"""The leaderboard pages, and a board as a download."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from shroom_platform.access.permissions import Viewer, can_organize
from shroom_platform.access.scores import entries_on, rankings_for
from shroom_platform.boards.exports import FORMATS, board_file
from shroom_platform.boards.ranking import Row
from shroom_platform.boards.rescoring import count_being_rescored
from shroom_platform.boards.staleness import gold_label, removed_baselines
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView, main_board
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.boards import Board, with_several_tracks
from shroom_platform.studies.drawing import bar_scale
from shroom_platform.submissions.queueing import count_being_scored
from shroom_platform.teams.membership import team_of
from shroom_platform.teams.profiles import profiles_of
from shroom_platform.web import lookups
from shroom_platform.web.boards.lookups import exportable_board
from shroom_platform.web.boards.sorting import sort_rows
from shroom_platform.web.http import competition_page, download

PAGE_SIZE = 100


def leaderboards(request: HttpRequest, slug: str) -> HttpResponse:
    """Redirect to the competition's main board, or say that it has no boards yet."""
    competition = lookups.competition(request.user, slug)
    boards = lookups.boards(request.user, competition)
    if not boards:
        return competition_page(request, competition, "boards/none.html", {})
    return redirect(first_pages(boards)[main_board(boards).phase])


def first_pages(boards: list[Board]) -> dict[Phase, str]:
    """Return the address of each phase's first board, which shows all tracks if it has several."""
    urls = {board.phase: board.get_absolute_url() for board in boards}
    for phase in with_several_tracks(boards):
        urls[phase] = reverse("overall", args=[phase.competition.slug, phase.slug])
    return urls


def board_tabs(viewer: Viewer, shown: Board) -> dict[str, Any]:
    """Return the context of `boards/base.html`. A phase's tab keeps the track where it can."""
    boards = lookups.boards(viewer, shown.track.competition)
    by_phase = {other.phase: other for other in boards}
    by_phase |= {other.phase: other for other in boards if other.track == shown.track}
    tracks = [other for other in boards if other.phase == shown.phase]
    return {"board": shown, "phase_tabs": by_phase.values(), "track_tabs": tracks}


def board(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponse:
    """Show one page of a board, sorted as the query asks."""
    metric, live = request.GET.get("metric", ""), "live" in request.GET
    view = lookups.board_view(request.user, slug, phase, track, metric, live=live)
    shown, competition = view.board, view.board.track.competition
    headings, rows = sort_rows(view, request.GET.get("sort", ""))
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    team = team_of(request.user, competition)
    # The viewer's own row is added to every page that doesn't have it.
    own = [row for row in rows if team and row.team_id == team.pk and row not in page.object_list]
    page_rows = with_uncertainty(view, [*page, *own])
    rankings = rankings_for(request.user, shown, live=live)
    context = {
        "view": view,
        **board_tabs(request.user, shown),
        "metric_tabs": [each for each in view.metrics if each.name in rankings],
        "headings": headings,
        "page": page,
        "rows": page_rows,
        "leader": next((row for row in view.rows if row.rank), None),
        "scales": {
            each.name: bar_scale(row.intervals[each.name] for row in page_rows)
            for each in view.metrics
        },
        "being_scored": view.is_whole and not view.published_at and count_being_scored(shown),
        "being_rescored": not view.published_at and count_being_rescored(shown.split),
        "profiles": profiles_of(each.row.team_id for each in page_rows),
        "gold_label": gold_label(shown, view.version),
        "removed_baselines": removed_baselines(page),
        "analyses": _analysis_links(request.user, view, [each.row for each in page_rows]),
        "formats": FORMATS,
    }
    return competition_page(request, competition, "boards/board.html", context)


def _analysis_links(viewer: Viewer, view: BoardView, rows: list[Row]) -> dict[int, str]:
    """Return, for an organizer, the address of each row's analysis by its score's id."""
    if not can_organize(viewer, view.board.track.competition):
        return {}
    return {
        pk: reverse("submission_analysis", args=[submission], query={"entry": entry})
        for pk, (submission, entry) in entries_on(replace(view, rows=rows)).items()
    }


def export_board(
    request: HttpRequest, slug: str, phase: str, track: str, extension: str
) -> HttpResponseBase:
    metric, live = request.GET.get("metric", ""), "live" in request.GET
    view = exportable_board(
        request.user, slug, phase, track, metric, live=live, extension=extension
    )
    file = board_file(view, extension)
    return download(file.name, [file.content])
