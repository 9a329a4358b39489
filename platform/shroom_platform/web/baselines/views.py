"""A baseline's own page, which its row on a board links to."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from shroom_platform.access import permissions
from shroom_platform.access.submissions import SubmissionView
from shroom_platform.audit.log import record
from shroom_platform.baselines.results import remove_baseline
from shroom_platform.common.packing import unpack
from shroom_platform.web import lookups
from shroom_platform.web.http import UserRequest, competition_page, download, signed_in


def baseline(request: HttpRequest, pk: int) -> HttpResponse:
    found = lookups.baseline(request.user, pk)
    entries = SubmissionView.for_viewer(request.user, found.submission).entries
    context = {
        "baseline": found,
        "entries": [entry for entry in entries if not entry.is_hidden],
        "has_file": permissions.can_get_baseline_file(request.user, found),
    }
    return competition_page(
        request, found.submission.competition, "baselines/baseline.html", context
    )


@signed_in
def baseline_file(request: UserRequest, pk: int) -> HttpResponseBase:
    found = lookups.baseline(request.user, pk)
    if not permissions.can_get_baseline_file(request.user, found):
        raise Http404
    return download(found.submission.file_name, [unpack(found.submission.upload.packed)])


@require_POST
@signed_in
def remove(request: UserRequest, pk: int) -> HttpResponse:
    found = lookups.baseline(request.user, pk)
    competition = lookups.organized_competition(request.user, found.submission.competition.slug)
    remove_baseline(found)
    record(competition, request.user, "results", f"Took the baseline {found.name} off the boards.")
    messages.success(request, f"{found.name} is off the boards.")
    return redirect("baselines", competition.slug)
