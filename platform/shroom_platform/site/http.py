"""What views share."""

from collections.abc import Callable, Iterable
from typing import Any, Concatenate, ParamSpec, cast

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.http import content_disposition_header

from shroom_platform import permissions
from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.teams.actions import team_of
from shroom_scoring import Refused

P = ParamSpec("P")

_STATUS_OF_CODE = {"too-large": 413, "closed": 403, "no-team": 403}


class UserRequest(HttpRequest):
    """A request that has passed `signed_in`."""

    user: User


def signed_in(
    view: Callable[Concatenate[UserRequest, P], HttpResponseBase],
) -> Callable[Concatenate[HttpRequest, P], HttpResponseBase]:
    return cast(Callable[Concatenate[HttpRequest, P], HttpResponseBase], login_required(view))


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def status_of(refused: Refused) -> int:
    codes = {problem.code for problem in refused.problems}
    return next((status for code, status in _STATUS_OF_CODE.items() if code in codes), 422)


def competition_page(
    request: HttpRequest,
    competition: Competition,
    template: str,
    context: dict[str, Any],
    status: int = 200,
) -> HttpResponse:
    frame = {
        "competition": competition,
        "team": team_of(request.user, competition),
        "organizes": permissions.can_organize(request.user, competition),
    }
    return render(request, template, frame | context, status=status)


def download(
    name: str, content: Iterable[bytes], content_type: str = "application/octet-stream"
) -> StreamingHttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)
