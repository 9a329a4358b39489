"""Applying a plan from a page, with a page in between for a plan that needs confirming."""

import secrets
from typing import TypeVar

from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from shroom_platform.common.plans import Plan, Unconfirmed

T = TypeVar("T")

CONFIRMED, KEPT, BACK = "confirmed", "kept", "back"
"""The form fields for the confirmed digest, the kept uploads and the page to go back to."""
KEPT_SECONDS = 3600


def carry_out(request: HttpRequest, plan: Plan[T], *, always_shown: bool = False) -> T:
    """Apply the plan and return its result, unless the user has to see it first.

    Then the view ends here, and the confirmation page is shown. Confirming sends the same form
    to the same view again, with the digest of what the user saw.
    """
    return plan.apply(request.POST.get(CONFIRMED, "" if always_shown else None))


class ConfirmationMiddleware(MiddlewareMixin):
    """Shows the confirmation page once a view has ended, and so has let go of any lock.

    A browser can't send a chosen file twice, so the form's files wait in the cache meanwhile.
    """

    def process_request(self, request: HttpRequest) -> None:
        if request.path.startswith("/api/") or KEPT not in request.POST:
            return
        for field, name, content in cache.get(_key(request, request.POST[KEPT]), ()):
            request.FILES.appendlist(field, SimpleUploadedFile(name, content))

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Unconfirmed):
            return None
        inputs = request.POST.copy()
        for name in ("csrfmiddlewaretoken", CONFIRMED):
            inputs.pop(name, None)
        if request.FILES and KEPT not in inputs:
            inputs[KEPT] = _keep_files(request)
        inputs[BACK] = page_before(request)
        context = {
            "plan": error.plan,
            "has_changed": error.has_changed,
            "inputs": [(name, value) for name, values in inputs.lists() for value in values],
            "back": inputs[BACK],
        }
        return render(request, "site/confirmation.html", context)


def page_before(request: HttpRequest) -> str:
    """Return the address of the page whose form was posted, or else the home page's."""
    back = request.POST.get(BACK) or request.headers.get("Referer", "")
    return back if url_has_allowed_host_and_scheme(back, request.get_host()) else "/"


def _keep_files(request: HttpRequest) -> str:
    """Put the request's files in the cache, and return the name that brings them back."""
    name = secrets.token_hex(16)
    files = [
        (field, file.name, b"".join(file.chunks()))
        for field, sent in request.FILES.lists()
        for file in sent
    ]
    cache.set(_key(request, name), files, KEPT_SECONDS)
    return name


def _key(request: HttpRequest, name: object) -> str:
    return f"kept:{request.user.pk}:{str(name).encode(errors='replace').hex()[:64]}"
