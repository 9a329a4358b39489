"""A baseline's own page, and the organizers' page for running and uploading baselines."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from shroom_platform.access import permissions
from shroom_platform.access.submissions import SubmissionView
from shroom_platform.baselines.models import Worker
from shroom_platform.baselines.progress import recent_runs
from shroom_platform.baselines.results import (
    plan_taking_off,
    put_back,
    upload_baseline,
    uploaded_baselines,
)
from shroom_platform.baselines.runs import (
    cancel_run,
    cancel_runs,
    plan_resuming,
    start_runs,
)
from shroom_platform.common.compression import unpack_in_pieces
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of, phase_and_track_slugs
from shroom_platform.web import lookups
from shroom_platform.web.actions import refusal_shown
from shroom_platform.web.baselines.forms import CancelAllForm, ReplacementForm, RunForm
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    organizing,
    signed_in,
)
from shroom_platform.web.lookups import downloadable_baseline, organized_baseline
from shroom_platform.web.plans import carry_out
from shroom_platform.web.submissions.forms import UploadForm
from shroom_platform.web.submissions.views import refusal_response
from shroom_scoring import Refused
from shroom_worker.transport.app import CPU, GPU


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
    return download(found.submission.file_name, unpack_in_pieces(found.submission.upload.packed))


@require_POST
@signed_in
def remove(request: UserRequest, pk: int) -> HttpResponse:
    """Take a baseline off the boards, or put it back."""
    found = organized_baseline(request.user, pk)
    if "restore" in request.POST:
        put_back(found, request.user)
        messages.success(request, f"{found.name} is back on the boards.")
    else:
        with refusal_shown(request):
            carry_out(request, plan_taking_off(found, request.user))
            messages.success(request, f"{found.name} is off the boards.")
    return redirect("baselines", found.submission.competition.slug)


def _status(competition: Competition) -> dict[str, Any]:
    """Return the context of `baselines/_status.html`."""
    runs = recent_runs(competition)
    return {
        "competition": competition,
        "runs": runs,
        "is_busy": any(each.progress.is_under_way for each in runs),
        "queues": {queue: Worker.objects.names_on(queue) for queue in (CPU, GPU)},
    }


@organizing
def baselines(request: UserRequest, competition: Competition) -> HttpResponse:
    if is_htmx(request):
        return render(request, "baselines/_status.html", _status(competition))
    if (cancelling := CancelAllForm(request.POST)).is_valid():
        count = cancel_runs(competition, cancelling.cleaned_data["cancel_up_to"], request.user)
        messages.success(request, f"Runs cancelled: {count:,}.")
        return redirect("baselines", competition.slug)
    form = RunForm(posted(request), competition)
    if form.is_valid():
        with refusals_shown_on(form):
            runs, skipped = start_runs(competition, *form.chosen(), by=request.user)
            if runs:
                messages.success(
                    request, "Started. Each baseline joins the boards when it is done."
                )
            for text in skipped:
                messages.warning(request, text)
            return redirect("baselines", competition.slug)
    context = {
        "run_form": form,
        "form": UploadForm(),
        "uploaded": uploaded_baselines(competition),
        **phase_and_track_slugs(boards_of(competition)),
    }
    return competition_page(
        request, competition, "baselines/runs.html", context | _status(competition)
    )


@require_POST
@organizing
def switch_run(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    """Resume or cancel a run."""
    run = lookups.run(competition, pk)
    if "resume" in request.POST:
        with refusal_shown(request):
            messages.success(request, carry_out(request, plan_resuming(run, request.user)))
    else:
        cancel_run(run, request.user)
    return redirect("baselines", competition.slug)


@organizing
def run_models(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    """Name other models for those that failed in a run, and resume it."""
    run = lookups.run(competition, pk)
    form = ReplacementForm(posted(request), run)
    if form.is_valid():
        with refusals_shown_on(form):
            plan = plan_resuming(run, request.user, form.replacements())
            messages.success(request, carry_out(request, plan))
            return redirect("baselines", competition.slug)
    return competition_page(
        request, competition, "baselines/models.html", {"run": run, "form": form}
    )


@require_POST
@organizing
def upload(request: UserRequest, competition: Competition) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES)
    try:
        baseline = upload_baseline(competition, request.user, form.incoming(timezone.now()))
    except Refused as refused:
        return refusal_response(request, form, refused)
    return redirect(baseline)
