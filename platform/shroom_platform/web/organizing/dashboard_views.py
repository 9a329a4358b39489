"""The organizers' first page, which shows what needs their attention."""

from django.http import HttpResponse

from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.dashboard import dashboard_of
from shroom_platform.web.http import UserRequest, competition_page, organizing


@organizing
def dashboard(request: UserRequest, competition: Competition) -> HttpResponse:
    context = {"dashboard": dashboard_of(request.user, competition)}
    return competition_page(request, competition, "organizing/dashboard.html", context)
