"""The organizers' page for items that are stalled, held or dropped."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect

from shroom_platform.annotation import assignments
from shroom_platform.annotation.models import Project
from shroom_platform.annotation.stalls import holds, stalls
from shroom_platform.competitions.models import Competition
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import UnfinishedForm
from shroom_platform.web.annotation.pages import project_page
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, organizing

PAGE_SIZE = 100


@organizing
def unfinished(request: UserRequest, competition: Competition) -> HttpResponse:
    project = lookups.project(competition)
    form = UnfinishedForm(posted(request), project)
    if form.is_valid():
        with refusals_shown_on(form):
            messages.success(request, _act(request, project, form))
            return redirect("annotation_unfinished", competition.slug)
    page = Paginator(stalls(project), PAGE_SIZE).get_page(request.GET.get("page"))
    items = project.items.in_bulk([stall.item_id for stall in page])
    context = {
        "form": form,
        "page": page,
        "stalled": [(items[stall.item_id], stall) for stall in page],
        "holds": holds(project)[:PAGE_SIZE],
        "dropped": project.items.filter(is_dropped=True).order_by("pk")[:PAGE_SIZE],
    }
    return project_page(request, project, "unfinished", context)


def _act(request: UserRequest, project: Project, form: UnfinishedForm) -> str:
    """Do what the form asks to the ticked items, and return the message to show."""
    data, by = form.cleaned_data, request.user
    ids = [item.pk for item in data["items"]]
    if data["takes_all"]:
        ids += [stall.item_id for stall in stalls(project)]
    match data["action"]:
        case "hand_back":
            return f"Items handed back: {assignments.hand_back(project, ids, by):,}."
        case "reassign":
            count = assignments.reassign(project, ids, data["voter"], by)
            return f"Items that {data['voter']} gets next: {count:,}."
        case "drop":
            return f"Items dropped: {assignments.drop(project, ids, by):,}."
        case _:
            return f"Items restored: {assignments.restore(project, ids, by):,}."
