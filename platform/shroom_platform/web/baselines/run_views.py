"""The organizers' page for running and uploading baselines."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from shroom_platform.audit.log import record
from shroom_platform.baselines.models import Run, Worker
from shroom_platform.baselines.progress import recent_runs
from shroom_platform.baselines.results import upload_baseline
from shroom_platform.baselines.runs import cancel_run, resume_run, start_runs
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of, slugs_of
from shroom_platform.web import lookups
from shroom_platform.web.baselines.forms import RunForm
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, competition_page, is_htmx, signed_in
from shroom_platform.web.submissions.forms import UploadForm
from shroom_platform.web.submissions.upload_views import refusal_response
from shroom_scoring import Refused
from shroom_worker.transport.app import CPU, GPU


def _status(competition: Competition) -> dict[str, Any]:
    workers = list(Worker.objects.listening())
    return {
        "competition": competition,
        "runs": recent_runs(competition),
        "queues": {queue: [w.name for w in workers if w.queue == queue] for queue in (CPU, GPU)},
    }


@signed_in
def baselines(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.organized_competition(request.user, slug)
    if is_htmx(request):
        return render(request, "baselines/_status.html", _status(competition))
    form = RunForm(posted(request), competition)
    if form.is_valid():
        with refusals_shown_on(form):
            runs, skipped = start_runs(competition, *form.chosen(), user=request.user)
            if runs:
                messages.success(
                    request, "Started. Each baseline joins the boards when it is done."
                )
            for text in skipped:
                messages.warning(request, text)
            return redirect("baselines", slug)
    context = {"run_form": form, "form": UploadForm(), **slugs_of(boards_of(competition))}
    return competition_page(
        request, competition, "baselines/runs.html", context | _status(competition)
    )


@require_POST
@signed_in
def switch_run(request: UserRequest, slug: str, pk: int) -> HttpResponse:
    competition = lookups.organized_competition(request.user, slug)
    run = get_object_or_404(Run, pk=pk, track__competition=competition)
    (resume_run if "resume" in request.POST else cancel_run)(run)
    return redirect("baselines", slug)


@require_POST
@signed_in
def upload(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.organized_competition(request.user, slug)
    form = UploadForm(request.POST, request.FILES)
    try:
        baseline = upload_baseline(competition, request.user, form.incoming(timezone.now()))
    except Refused as refused:
        return refusal_response(request, form, refused)
    record(competition, request.user, "results", f"Uploaded the baseline {baseline.name}.")
    return redirect(baseline)
