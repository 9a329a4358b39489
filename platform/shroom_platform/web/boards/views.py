"""The leaderboards and the table of all tracks, as pages and downloads, and the list of teams."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from shroom_platform.access.permissions import Viewer, can_organize
from shroom_platform.access.scores import entries_on, rankings_for, teams_on_boards
from shroom_platform.boards.exports import FORMATS, board_file, overall_file
from shroom_platform.boards.ranks import Row
from shroom_platform.boards.scores import count_being_rescored, count_lacking_parts
from shroom_platform.boards.snapshots import gold_label, removed_baselines
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView, main_board
from shroom_platform.competitions.models import Part, Phase
from shroom_platform.datasets.boards import Board, with_several_tracks
from shroom_platform.reports.svg import bar_scale
from shroom_platform.submissions.queue import count_being_scored
from shroom_platform.teams.membership import team_of
from shroom_platform.teams.profiles import profiles_of
from shroom_platform.web import lookups
from shroom_platform.web.boards.columns import sort_rows
from shroom_platform.web.http import competition_page, download
from shroom_platform.web.lookups import exportable_board, exportable_overall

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
    tabs = {"phase_tabs": by_phase.values(), "track_tabs": tracks}
    return {"board": shown, "part_tabs": part_tabs(viewer, shown.phase), **tabs}


def board_query(request: HttpRequest) -> tuple[str, bool, str]:
    """Return the ranking that an address asks for, whether it is the live one, and its part."""
    return request.GET.get("metric", ""), "live" in request.GET, request.GET.get("part", "")


def part_tabs(viewer: Viewer, phase: Phase) -> list[Part]:
    """Return the parts that an organizer can switch between. Nobody else has a choice."""
    has_choice = phase.is_divided and can_organize(viewer, phase.competition)
    return list(Part) if has_choice else []


def board(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponse:
    """Show one page of a board, sorted as the query asks."""
    metric, live, part = board_query(request)
    view = lookups.board_view(request.user, slug, phase, track, metric, live=live, part=part)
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
        "being_scored": view.is_whole and not view.published_at and _count_missing(view),
        "being_rescored": not view.published_at and count_being_rescored(shown.split),
        "profiles": profiles_of(each.row.team_id for each in page_rows),
        "gold_label": gold_label(shown, view.version),
        "removed_baselines": removed_baselines(page),
        "analyses": _analysis_links(request.user, view, [each.row for each in page_rows]),
        "formats": FORMATS,
    }
    return competition_page(request, competition, "boards/board.html", context)


def _count_missing(view: BoardView) -> int:
    """Count the board's entries that are still to be scored on the view's part."""
    later = count_lacking_parts(view.board) if view.other_part else 0
    return count_being_scored(view.board) + later


def _analysis_links(viewer: Viewer, view: BoardView, rows: list[Row]) -> dict[int, str]:
    """Return, for an organizer, the address of each row's analysis by its score's id."""
    if not can_organize(viewer, view.board.track.competition):
        return {}
    criterion = view.board.split.kind.metrics.criterion_of(view.metric)
    kept = {"criterion": criterion} if criterion else {}
    return {
        pk: reverse("submission_analysis", args=[submission], query={"entry": entry, **kept})
        for pk, (submission, entry) in entries_on(replace(view, rows=rows)).items()
    }


def export_board(
    request: HttpRequest, slug: str, phase: str, track: str, extension: str
) -> HttpResponseBase:
    metric, live, part = board_query(request)
    view = exportable_board(
        request.user, slug, phase, track, metric, live=live, part=part, extension=extension
    )
    file = board_file(view, extension)
    return download(file.name, [file.content])


def overall(request: HttpRequest, slug: str, phase: str) -> HttpResponse:
    metric, live, part = board_query(request)
    table = lookups.overall(request.user, slug, phase, metric, live=live, part=part)
    competition = table.phase.competition
    page = Paginator(table.rows, PAGE_SIZE).get_page(request.GET.get("page"))
    team = team_of(request.user, competition)
    # The viewer's own row is added to every page that doesn't have it.
    own = [row for row in table.rows if team and row.team_id == team.pk and row not in page]
    rows = [*page, *own]
    profiles = profiles_of(row.team_id for row in rows)
    boards = lookups.boards(request.user, competition)
    first = next(board for board in boards if board.phase == table.phase)
    rankings = rankings_for(request.user, first, live=live)
    context = {
        "table": table,
        "phase_tabs": first_pages(boards),
        "part_tabs": part_tabs(request.user, table.phase),
        "metric_tabs": [each for each in table.metrics if each.name in rankings],
        "page": page,
        "rows": [
            (row, profiles[row.team_id], zip(table.tracks, row.results, strict=True))
            for row in rows
        ],
        "formats": FORMATS,
    }
    return competition_page(request, competition, "boards/overall.html", context)


def export_overall(request: HttpRequest, slug: str, phase: str, extension: str) -> HttpResponseBase:
    metric, live, part = board_query(request)
    table = exportable_overall(
        request.user, slug, phase, metric, live=live, part=part, extension=extension
    )
    file = overall_file(table, extension)
    return download(file.name, [file.content])


def entrants(request: HttpRequest, slug: str) -> HttpResponse:
    """List the teams that are on a board which the viewer may see, with their papers and code."""
    competition = lookups.competition(request.user, slug)
    teams = teams_on_boards(request.user, competition)
    return competition_page(request, competition, "boards/entrants.html", {"teams": teams})
