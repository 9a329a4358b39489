from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render

from shroom_platform.access import permissions
from shroom_platform.common.packing import unpack
from shroom_platform.teams.membership import team_of
from shroom_platform.web import lookups
from shroom_platform.web.http import UserRequest, competition_page, download, signed_in


def home(request: HttpRequest) -> HttpResponse:
    viewer = request.user
    cards = [(each, lookups.phases(viewer, each)) for each in lookups.competitions(viewer)]
    # An annotator may work for a competition that isn't launched, and so has no card.
    roles = viewer.annotating.select_related("competition") if viewer.is_authenticated else ()
    return render(request, "competitions/home.html", {"cards": cards, "annotating": roles})


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    team = team_of(request.user, competition)
    extensions = {each.phase_id: each for each in team.extensions.all()} if team else {}
    phases = [(p, extensions.get(p.pk)) for p in lookups.phases(request.user, competition)]
    return competition_page(request, competition, "competitions/overview.html", {"phases": phases})


def page(request: HttpRequest, slug: str, page: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    found = get_object_or_404(competition.pages, slug=page)
    context = {"title": found.title, "text": found.text}
    return competition_page(request, competition, "competitions/page.html", context)


def terms(request: HttpRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    context = {"title": "Terms", "text": competition.terms or "This competition has no terms."}
    return competition_page(request, competition, "competitions/page.html", context)


@signed_in
def attachment(request: UserRequest, slug: str, pk: int) -> HttpResponseBase:
    file = get_object_or_404(lookups.competition(request.user, slug).attachments, pk=pk)
    if not permissions.can_get_attachment(request.user, file):
        raise Http404
    return download(file.name, [unpack(file.packed)])
