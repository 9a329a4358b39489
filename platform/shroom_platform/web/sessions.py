"""Keeping a form that was sent after its sender's sign-in had expired."""

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render

from shroom_platform.web.errors import error_response
from shroom_platform.web.http import is_htmx
from shroom_platform.web.middleware import Handler
from shroom_platform.web.plans import page_before
from shroom_scoring import Problem

UNSENT = "unsent"
LONGEST_KEPT = 300_000
"""The most characters that are kept for a visitor who isn't signed in."""
EXPIRED = "Your sign-in has expired, so nothing was done."


def keep_unsent_forms(respond: Handler) -> Handler:
    """Keep a form that was sent after its sign-in expired, and offer it again after signing in.

    A page that sends with htmx stays open instead, with its file and all that was typed.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        unsent = request.session.get(UNSENT) if request.method == "GET" else None
        is_back = unsent and unsent["address"] == request.get_full_path()
        if is_back and request.user.is_authenticated:
            # Drop the message "Signed in", which would look as if the form had succeeded.
            list(messages.get_messages(request))
            context = {**request.session.pop(UNSENT), "messages": []}
            return render(request, "site/unsent.html", context)
        response = respond(request)
        if request.method != "POST" or response.status_code != 302:
            return response
        if response["Location"] != redirect_to_login(request.get_full_path())["Location"]:
            return response
        if is_htmx(request):
            text = f"{EXPIRED} Sign in from another tab, and then send this again."
            return error_response(request, 401, [Problem(code="signed-out", text=text)])
        _keep(request)
        messages.warning(request, f"{EXPIRED} Sign in to go on.")
        return response

    return middleware


def _keep(request: HttpRequest) -> None:
    inputs = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name != "csrfmiddlewaretoken" and "password" not in name
    ]
    is_kept = sum(len(name) + len(value) for name, value in inputs) <= LONGEST_KEPT
    has_passwords = any("password" in name for name in request.POST)
    request.session[UNSENT] = {
        "address": request.get_full_path(),
        "back": page_before(request),
        "inputs": inputs if is_kept else [],
        "file_fields": list(request.FILES)[:5],
        "can_be_sent": is_kept and not has_passwords,
    }
