"""Making a form act once, however often a double click or a reload sends it."""

import hashlib
import json
import time

from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase

from shroom_platform.web.http import is_htmx
from shroom_platform.web.middleware import Handler

REMEMBERED_SECONDS = 7 * 24 * 3600
LONGEST_REQUEST_SECONDS = 300
"""After this long, a request that never answered is taken to have died with its process."""
LONGEST_WAIT_SECONDS = 20
_UNDER_WAY = "under way"
_HAS_ACTED = (201, 302)
"""The statuses with which a view says that it has acted. A refused form may be sent again."""


def act_once(respond: Handler) -> Handler:
    """Answer a repeat of a form that has acted with a redirect to the page that followed it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not _is_from_a_form(request):
            return respond(request)
        key = _key(request)
        if not cache.add(key, _UNDER_WAY, LONGEST_REQUEST_SECONDS) and (after := _outcome(key)):
            messages.warning(request, "That form was sent already, so it wasn't carried out again.")
            return HttpResponseRedirect("/" if after == _UNDER_WAY else after)
        response = respond(request)
        if response.status_code in _HAS_ACTED:
            cache.set(key, response.get("Location", request.path), REMEMBERED_SECONDS)
        else:
            cache.delete(key)
        return response

    return middleware


def _is_from_a_form(request: HttpRequest) -> bool:
    """Whether a signed-in person's browser sent the request by leaving a page.

    A page that sends with htmx stays open, so its user may well mean to send the same thing again.
    It disables its button meanwhile, and a reload repeats nothing.
    """
    if request.method != "POST" or request.path.startswith("/api/") or is_htmx(request):
        return False
    return request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST


def _key(request: HttpRequest) -> str:
    """Return a name for this input from this page, whose CSRF token no other page shares."""
    parts = [request.user.pk, request.get_full_path(), list(request.POST.lists())]
    digest = hashlib.sha256(json.dumps(parts).encode())
    for _, sent in request.FILES.lists():
        for file in sent:
            digest.update(f"{file.name!a} {file.size} ".encode() + file.read())
            file.seek(0)
    return f"form:{digest.hexdigest()}"


def _outcome(key: str) -> str | None:
    """Wait for the first request, and return the address that followed. None means refused."""
    give_up = time.monotonic() + LONGEST_WAIT_SECONDS
    while (outcome := cache.get(key)) == _UNDER_WAY and time.monotonic() < give_up:
        time.sleep(0.05)
    return str(outcome) if outcome else None
