"""A baseline's own page, which its row on a board links to."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from shroom_platform.access import permissions
from shroom_platform.access.submissions import SubmissionView
from shroom_platform.baselines.results import remove_baseline
from shroom_platform.common.packing import unpack
from shroom_platform.web import lookups
from shroom_platform.web.baselines.lookups import downloadable_baseline, organized_baseline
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
    found = downloadable_baseline(request.user, pk)
    return download(found.submission.file_name, [unpack(found.submission.upload.packed)])


@require_POST
@signed_in
def remove(request: UserRequest, pk: int) -> HttpResponse:
    found = organized_baseline(request.user, pk)
    remove_baseline(found, request.user)
    messages.success(request, f"{found.name} is off the boards.")
    return redirect("baselines", found.submission.competition.slug)
