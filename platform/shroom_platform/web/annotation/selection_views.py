"""The organizers' page for selecting items."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.annotation import selecting
from shroom_platform.annotation.criteria import Criteria
from shroom_platform.annotation.models import Project, Selection
from shroom_platform.baselines.dispatch import UNDER_WAY
from shroom_platform.baselines.models import Chunk, Worker
from shroom_platform.baselines.progress import progress_of
from shroom_platform.jobs.models import State
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import SelectionForm
from shroom_platform.web.annotation.organizer_views import project_page
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, is_htmx, signed_in
from shroom_scoring import Refused
from shroom_worker.transport.app import CPU


def _shown(selection: Selection) -> dict[str, Any]:
    runs = [] if selection.state == State.DONE else progress_of(selection.runs.all())
    has_stopped = any(not each.is_under_way and each.status != State.DONE for each in runs)
    is_under_way = selection.state in UNDER_WAY and not has_stopped
    unheard = set()
    if is_under_way:
        chunks = Chunk.objects.filter(run__in=selection.runs.all()).exclude(state=State.DONE)
        listening = Worker.objects.listening().values_list("queue", flat=True)
        unheard = {CPU, *chunks.values_list("queue", flat=True)} - set(listening)
    return {
        "selection": selection,
        "criteria": Criteria(**selection.choices),
        "status": "running" if is_under_way else "failed" if has_stopped else selection.state,
        "done": sum(each.done for each in runs),
        "total": sum(each.total for each in runs),
        "errors": {e: 0 for e in (selection.error, *(e for r in runs for e in r.errors)) if e},
        "unheard": sorted(unheard),
        "has_votes": selecting.has_votes(selection),
    }


def _status(project: Project) -> dict[str, Any]:
    shown = [_shown(selection) for selection in project.selections.order_by("-pk")]
    is_busy = any(each["status"] == "running" for each in shown)
    return {"competition": project.competition, "selections": shown, "is_busy": is_busy}


@signed_in
def select(request: UserRequest, slug: str) -> HttpResponse:
    project = lookups.organized_project(request.user, slug)
    if is_htmx(request):
        return render(request, "annotation/_selections.html", _status(project))
    form = SelectionForm(posted(request), project)
    if form.is_valid():
        with refusals_shown_on(form):
            selecting.start_selection(project, *form.chosen(), request.user)
            return redirect("select_items", slug)
    return project_page(request, project, "select", {"form": form, **_status(project)})


@require_POST
@signed_in
def switch_selection(request: UserRequest, slug: str, pk: int) -> HttpResponse:
    selection = get_object_or_404(lookups.organized_project(request.user, slug).selections, pk=pk)
    try:
        if "discard" in request.POST:
            selecting.discard_selection(selection, request.user)
            messages.success(request, "Discarded. Its outputs are back in the pool.")
        else:
            selecting.retry_selection(selection)
    except Refused as refused:
        messages.error(request, refused.problems[0].description)
    return redirect("select_items", slug)
