"""Decorators and responses that pages and the API share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, cast

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import models, transaction
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.http import content_disposition_header

from shroom_platform.access import permissions
from shroom_platform.access.gold import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.common.forms import SEEN
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.downloads import FORMATS
from shroom_platform.reports.kit import Kit
from shroom_platform.teams.membership import dismissal_of, membership
from shroom_platform.web import lookups
from shroom_scoring import Refused

P = ParamSpec("P")

_STATUS_OF_CODE = {
    "too-large": 413,
    **dict.fromkeys(("closed", "no-team", "not-approved", "disqualified"), 403),
    **dict.fromkeys(("quota", "rate"), 429),
}


class UserRequest(HttpRequest):
    """A request that has passed `signed_in`."""

    user: User


def signed_in(
    view: Callable[Concatenate[UserRequest, P], HttpResponseBase],
) -> Callable[Concatenate[HttpRequest, P], HttpResponseBase]:
    """Decorate a view so that anonymous visitors are sent to sign in first."""
    return cast(Callable[Concatenate[HttpRequest, P], HttpResponseBase], login_required(view))


def organizing(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Decorate a view that only organizers may use. It gets the competition, not its slug."""

    @wraps(view)
    def authorized(request: UserRequest, /, slug: str, **parts: Any) -> HttpResponseBase:
        competition = lookups.organized_competition(request.user, slug)
        with locked_for_edits(request, competition):
            return view(request, competition, **parts)

    return signed_in(authorized)


@contextmanager
def locked_for_edits(
    request: HttpRequest, competition: Competition, *loaded: models.Model
) -> Iterator[None]:
    """Hold the competition's lock if an `EditForm` was posted, and reload what is loaded already.

    Nothing can then change between the form's check and its saving. A form with files is left
    to lock for itself, as reading them can take long.
    """
    if SEEN not in request.POST or request.FILES:
        yield
        return
    with transaction.atomic():
        competition.lock()
        for instance in (competition, *loaded):
            instance.refresh_from_db()
        yield


def site_url(request: HttpRequest) -> str:
    """Return the site's address, with no final slash."""
    return settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def status_of(refused: Refused) -> int:
    """Return the HTTP status that fits a refusal's problems."""
    codes = {problem.code for problem in refused.problems}
    for code, status in _STATUS_OF_CODE.items():
        if code in codes:
            return status
    return 422


def competition_page(
    request: HttpRequest,
    competition: Competition,
    template: str,
    context: dict[str, Any],
    status: int = 200,
) -> HttpResponse:
    """Render a page of a competition, with the context that its header and tabs need."""
    member = membership(request.user, competition)
    common = {
        "competition": competition,
        "team": member.team if member and member.is_approved else None,
        "awaits_approval": member is not None and not member.is_approved,
        "dismissal": "" if member else dismissal_of(request.user, competition),
        "organizes": permissions.can_organize(request.user, competition),
        "previews": permissions.is_previewing(request.user, competition),
    }
    return render(request, template, common | context, status=status)


class SharedDownload(StreamingHttpResponse):
    """A download whose readers wait for each other while it is made, so it has its own threads."""


def download(
    name: str,
    content: Iterable[bytes],
    content_type: str = "application/octet-stream",
    *,
    is_shared: bool = False,
) -> StreamingHttpResponse:
    """Return a response that the browser saves as a file, and that nothing caches."""
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }
    response = SharedDownload if is_shared else StreamingHttpResponse
    return response(content, content_type=content_type, headers=headers)


def split_download(
    user: User, view: SplitView, spelling: str | None, file_format: str = "json"
) -> HttpResponseBase:
    content = view.download(user, spelling, file_format)
    return download(view.file_name(file_format), content, FORMATS[file_format].content_type)


def kit_download(request: HttpRequest, user: User, competition: Competition) -> HttpResponseBase:
    kit = Kit(competition, user, site_url(request))
    return download(f"{kit.name}.zip", kit.as_zip(), "application/zip")
