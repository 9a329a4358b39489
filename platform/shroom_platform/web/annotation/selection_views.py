"""The organizers' page for selecting items."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.annotation import selections
from shroom_platform.annotation.models import Project
from shroom_platform.annotation.projects import project_of
from shroom_platform.annotation.selections import selection_summaries
from shroom_platform.competitions.models import Competition
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import SelectionForm
from shroom_platform.web.annotation.pages import project_page
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, is_htmx, organizing
from shroom_platform.web.plans import carry_out
from shroom_scoring import Refused


def _status(project: Project) -> dict[str, Any]:
    """Return the context of `annotation/_selections.html`."""
    shown = selection_summaries(project)
    is_busy = any(each.progress.is_under_way for each in shown)
    return {"competition": project.competition, "selections": shown, "is_busy": is_busy}


@organizing
def select(request: UserRequest, competition: Competition) -> HttpResponse:
    project = project_of(competition)
    if is_htmx(request):
        return render(request, "annotation/_selections.html", _status(project))
    form = SelectionForm(posted(request), project)
    if form.is_valid():
        with refusals_shown_on(form):
            selections.start_selection(project, *form.chosen(), request.user)
            return redirect("select_items", competition.slug)
    return project_page(request, project, "select", {"form": form, **_status(project)})


@require_POST
@organizing
def switch_selection(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    """Discard or retry a selection."""
    selection = lookups.selection(competition, pk)
    try:
        if "discard" in request.POST:
            carry_out(request, selections.plan_discarding(selection, request.user))
            messages.success(request, "Discarded. Its outputs are back in the pool.")
        else:
            selections.retry_selection(selection, request.user)
    except Refused as refused:
        messages.error(request, refused.problems[0].description)
    return redirect("select_items", competition.slug)
