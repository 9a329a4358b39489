"""Errors, as JSON for the API and as pages for people."""

import sys
from collections.abc import Sequence
from http import HTTPStatus

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from shroom_platform.access import permissions
from shroom_platform.common.storage import storage_problem
from shroom_platform.competitions.models import Competition
from shroom_platform.web.http import is_htmx
from shroom_platform.web.lookups import NotHere
from shroom_scoring import Problem

_DEFAULT_PROBLEMS = {
    400: ("bad-request", "The request is malformed, or names a host that this site doesn't serve."),
    401: ("unauthorized", "The token is missing, wrong or revoked. Make one on your account page."),
    403: ("forbidden", "That isn't allowed. If you sent a form, reload its page and try again."),
    404: ("not-found", "There is nothing here, or nothing that you may see."),
    411: ("length-required", "Send the body with a Content-Length, and not in chunks."),
    500: ("server-error", "The site hit an error, and has logged it. Please try again."),
    503: ("unavailable", "The site can't reach its database. Please try again in a moment."),
}


def error_response(
    request: HttpRequest, status: int, problems: Sequence[Problem] = ()
) -> HttpResponse:
    """Return the problems, or the status's default one, as JSON for the API or else as a page."""
    if not problems:
        code, text = _DEFAULT_PROBLEMS.get(status, _DEFAULT_PROBLEMS[400])
        problems = [Problem(code=code, text=text)]
    if request.path.startswith("/api/"):
        return JsonResponse({"problems": [each.as_dict() for each in problems]}, status=status)
    if is_htmx(request):  # a whole page would be put inside the one that asked
        text = " ".join(problem.description for problem in problems)
        return HttpResponse(text, content_type="text/plain; charset=utf-8", status=status)
    context = {
        "title": HTTPStatus(status).phrase.capitalize(),
        "problems": problems,
        "user": getattr(request, "user", None) if status < 500 else None,
    }
    if status == 404 and (previewed := _previewed_by(request)):
        return render(request, "site/error.html", context | {"previewed": previewed}, status=status)
    return HttpResponse(render_to_string("site/error.html", context), status=status)


def _previewed_by(request: HttpRequest) -> Competition | None:
    """Return the competition that the user is previewing, which may be why a page is missing."""
    pk = getattr(getattr(request, "user", None), "previewed", None)
    found = Competition.objects.filter(pk=pk).first() if pk else None
    return found if found and permissions.is_previewing(request.user, found) else None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 400)


def forbidden(request: HttpRequest, exception: object = None, reason: str = "") -> HttpResponse:
    """Answer 403. Django gives a `reason` if a form's token isn't that of the present session."""
    if reason:
        text = "Your session has ended or changed since this page was loaded, so nothing was done."
        advice = "Reload the page, sign in if it asks, and send the form again."
        return error_response(request, 403, [Problem(code="forbidden", text=f"{text} {advice}")])
    return error_response(request, 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, NotHere):
        return error_response(request, 404, [Problem(code="not-found", text=str(exception))])
    return error_response(request, 404)


def server_error(request: HttpRequest) -> HttpResponse:
    """Answer 503 if the exception being handled is an outage of storage or database, else 500."""
    if problem := storage_problem(sys.exception()):
        return error_response(request, 503, [problem])
    is_outage = isinstance(sys.exception(), OperationalError | InterfaceError)
    return error_response(request, 503 if is_outage else 500)
