"""The home page, and a competition's overview, pages, terms and files."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from shroom_platform.common.compression import unpack
from shroom_platform.reports.wheel import wheel_content, wheel_name
from shroom_platform.teams.membership import extensions_of
from shroom_platform.web import lookups
from shroom_platform.web.competitions import lookups as own_lookups
from shroom_platform.web.errors import error_response
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    kit_download,
    signed_in,
    status_of,
)
from shroom_scoring import Problem, Refused


def home(request: HttpRequest) -> HttpResponse:
    viewer = request.user
    cards = [(each, lookups.phases(viewer, each)) for each in lookups.competitions(viewer)]
    roles = own_lookups.annotator_roles(viewer)
    return render(request, "competitions/home.html", {"cards": cards, "annotating": roles})


def help_page(request: HttpRequest) -> HttpResponse:
    context = {"competitions": lookups.competitions(request.user)}
    return render(request, "competitions/help.html", context)


@require_safe
def wheel(request: HttpRequest, name: str) -> HttpResponseBase:
    """Send the light wheel. Any other name, such as an earlier version's, is told the right one."""
    if name != wheel_name():
        text = f"This site's wheel is {wheel_name()}. Help has the line that installs it."
        return error_response(request, 404, [Problem(code="not-found", text=text)])
    return HttpResponse(wheel_content(), content_type="application/zip")


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    extensions = extensions_of(request.user, competition)
    phases = [
        (phase, extensions.get(phase.pk)) for phase in lookups.phases(request.user, competition)
    ]
    return competition_page(request, competition, "competitions/overview.html", {"phases": phases})


def page(request: HttpRequest, slug: str, page: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    found = own_lookups.page(competition, page)
    context = {"title": found.title, "text": found.text}
    return competition_page(request, competition, "competitions/page.html", context)


def terms(request: HttpRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    context = {"title": "Terms", "text": competition.terms or "This competition has no terms."}
    return competition_page(request, competition, "competitions/page.html", context)


@signed_in
def attachment(request: UserRequest, slug: str, pk: int) -> HttpResponseBase:
    competition = lookups.competition(request.user, slug)
    file = own_lookups.attachment(request.user, competition, pk)
    return download(file.name, [unpack(file.packed)])


@signed_in
def kit(request: UserRequest, slug: str) -> HttpResponseBase:
    competition = own_lookups.competition_with_kit(request.user, slug)
    try:
        return kit_download(request, request.user, competition)
    except Refused as refused:
        return error_response(request, status_of(refused), refused.problems)
