"""The table of all tracks of a phase, as a page and as a download, and the list of teams."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from shroom_platform.access.scores import rankings_for, teams_on_boards
from shroom_platform.boards.exports import FORMATS, overall_file
from shroom_platform.teams.membership import team_of
from shroom_platform.teams.profiles import profiles_of
from shroom_platform.web import lookups
from shroom_platform.web.boards.lookups import exportable_overall
from shroom_platform.web.boards.views import PAGE_SIZE, first_pages
from shroom_platform.web.http import competition_page, download


def overall(request: HttpRequest, slug: str, phase: str) -> HttpResponse:
    metric, live = request.GET.get("metric", ""), "live" in request.GET
    table = lookups.overall(request.user, slug, phase, metric, live=live)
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
    metric, live = request.GET.get("metric", ""), "live" in request.GET
    table = exportable_overall(request.user, slug, phase, metric, live=live, extension=extension)
    file = overall_file(table, extension)
    return download(file.name, [file.content])


def entrants(request: HttpRequest, slug: str) -> HttpResponse:
    """List the teams that are on a board which the viewer may see, with their papers and code."""
    competition = lookups.competition(request.user, slug)
    teams = teams_on_boards(request.user, competition)
    return competition_page(request, competition, "boards/entrants.html", {"teams": teams})
