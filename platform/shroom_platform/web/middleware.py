"""What happens around every request: limits, redirects, previews, content policy and logging."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django_htmx.http import HttpResponseClientRedirect

from shroom_platform.accounts.models import User
from shroom_platform.web.errors import error_response
from shroom_platform.web.http import is_htmx
from shroom_platform.web.receipts import check_declared_size, receipt_of
from shroom_scoring import Problem, Refused

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponseBase]

STALLED = Problem(code="timeout", text="The request stalled, so nothing was stored. Send it again.")
PREVIEWED = "previewed"
CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def limit_requests(respond: Handler) -> Handler:
    """Refuse a body that is too large or wasn't received, and a path that can't be stored."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "\0" in request.path:
            return error_response(request, 404)
        length = request.headers.get("Content-Length", "")
        if not length and "Transfer-Encoding" in request.headers:
            return error_response(request, 411)  # Django would read it as empty
        try:
            check_declared_size(length)
        except Refused as refused:
            return error_response(request, 413, refused.problems)
        if isinstance(error := receipt_of(request).error, TimeoutError):
            return error_response(request, 408, [STALLED])
        if error:
            raise error
        return respond(request)

    return middleware


def redirect_whole_page(respond: Handler) -> Handler:
    """Make a redirect in answer to htmx, as after a session ends, load a whole new page."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        if is_htmx(request) and response.status_code == 302:
            moved = HttpResponseClientRedirect(response["Location"])
            moved.cookies = response.cookies
            return moved
        return response

    return middleware


def apply_preview(respond: Handler) -> Handler:
    """Tell the request's user which competition they preview, with only a participant's rights."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if PREVIEWED in request.session and isinstance(request.user, User):
            request.user.previewed = request.session[PREVIEWED]
        return respond(request)

    return middleware


def restrict_content(respond: Handler) -> Handler:
    """Set a content security policy, so that even injected markup could run and send nothing."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        response["Content-Security-Policy"] = CONTENT_POLICY
        return response

    return middleware


def log_requests(respond: Handler) -> Handler:
    """Log each request by its route, because its path may hold an invitation or a reset link."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        start = time.perf_counter()
        response = respond(request)
        route = request.resolver_match.route if request.resolver_match else ""
        if logger.isEnabledFor(logging.INFO) and route != "healthz":
            milliseconds = round(1000 * (time.perf_counter() - start))
            facts = {"method": request.method, "route": route, "status": response.status_code}
            logger.info("%s /%s %s", *facts.values(), extra=facts | {"ms": milliseconds})
        return response

    return middleware
