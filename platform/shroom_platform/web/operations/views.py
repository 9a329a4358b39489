"""The admins' status page, and the readiness check that supervisors and proxies poll."""

import time
from functools import lru_cache

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from shroom_platform.common.storage import storage_problem
from shroom_platform.mail.tasks import (
    plan_discarding_mail,
    resend_unsent_mail,
    unsent_mail,
)
from shroom_platform.operations.health import examine, queues, seconds_to_score, try_writing
from shroom_platform.web.http import UserRequest, is_htmx, signed_in
from shroom_platform.web.lookups import require_admin
from shroom_platform.web.plans import carry_out


@signed_in
def status(request: UserRequest) -> HttpResponse:
    """Show the site's health and queues, with buttons that resend or discard failed emails."""
    require_admin(request.user)
    if "resend" in request.POST:
        resend_unsent_mail()
        return redirect("status")
    if "discard" in request.POST:
        carry_out(request, plan_discarding_mail())
        return redirect("status")
    context = {
        "findings": examine(),
        "queues": queues(),
        "times": seconds_to_score(),
        "unsent": unsent_mail().count(),
    }
    template = "operations/_status.html" if is_htmx(request) else "operations/status.html"
    return render(request, template, context)


@lru_cache(1)
def _try_writing_once(second: int) -> None:
    """Remember a success for the rest of the second, as anyone may ask as often as they like."""
    try_writing()


def healthz(request: HttpRequest) -> JsonResponse:
    """Say whether uploads can be stored, which takes the database and room but not the broker."""
    try:
        _try_writing_once(int(time.monotonic()))
    except (DatabaseError, InterfaceError, OSError) as error:
        problem = storage_problem(error)
        problems = [problem.as_dict()] if problem else []
        return JsonResponse({"ready": False, "problems": problems}, status=503)
    return JsonResponse({"ready": True})
