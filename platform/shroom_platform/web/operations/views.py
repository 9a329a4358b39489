"""The admins' status page."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from shroom_platform.mail.tasks import (
    plan_discarding_mail,
    resend_unsent_mail,
    unsent_mail,
)
from shroom_platform.operations.doctor import examine
from shroom_platform.operations.queues import queues, seconds_to_score
from shroom_platform.web.http import UserRequest, is_htmx, signed_in
from shroom_platform.web.operations.lookups import require_admin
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
