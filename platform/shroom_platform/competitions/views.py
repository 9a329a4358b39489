from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render

from shroom_platform import lookups
from shroom_platform.competitions.models import Competition
from shroom_platform.packing import unpack
from shroom_platform.site.http import UserRequest, competition_page, download, signed_in


def home(request: HttpRequest) -> HttpResponse:
    competitions = Competition.objects.prefetch_related("tracks", "phases", "teams")
    cards = [(each, lookups.phases(request.user, each)) for each in competitions]
    return render(request, "competitions/home.html", {"cards": cards})


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(slug)
    context = {"phases": lookups.phases(request.user, competition)}
    return competition_page(request, competition, "competitions/overview.html", context)


@signed_in
def attachment(request: UserRequest, slug: str, pk: int) -> HttpResponseBase:
    file = get_object_or_404(lookups.competition(slug).attachments, pk=pk)
    return download(file.name, [unpack(file.packed)])
