"""The admins' status page."""

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from shroom_platform.access import permissions
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.mail.models import Mail
from shroom_platform.operations.doctor import examine
from shroom_platform.operations.queues import queues, seconds_to_score
from shroom_platform.web.http import UserRequest, is_htmx, signed_in


@signed_in
def status(request: UserRequest) -> HttpResponse:
    if not permissions.is_admin(request.user):
        raise Http404
    unsent = Mail.objects.filter(state=State.FAILED)
    if "resend" in request.POST:
        for mail in unsent:
            lifecycle.retry(mail)
        return redirect("status")
    context = {
        "findings": examine(),
        "queues": queues(),
        "times": seconds_to_score(),
        "unsent": unsent.count(),
    }
    return render(
        request, f"operations/{'_status' if is_htmx(request) else 'status'}.html", context
    )
