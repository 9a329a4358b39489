"""Editing pages, announcements, files and questions."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.content import delete_content, save_content
from shroom_platform.organizing.forms import CONTENT_FORMS
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, competition_page, organizing

_SECTIONS = {
    "pages": ("page", "Further pages, such as an FAQ. The overview links to them."),
    "announcements": ("announcement", "Shown on the overview, newest first."),
    "files": ("file", "A participant kit, say. Each can wait for a release time."),
    "questions": ("question", "Asked with each upload. Teams can answer after the deadline too."),
}


@organizing
def content(request: UserRequest, competition: Competition) -> HttpResponse:
    sections = [
        (name, *_SECTIONS[name], form.model._default_manager.filter(competition=competition))
        for name, form in CONTENT_FORMS.items()
    ]
    return competition_page(request, competition, "organizing/content.html", {"sections": sections})


@organizing
def edit_content(
    request: UserRequest, competition: Competition, section: str, pk: int | None = None
) -> HttpResponse:
    if section not in CONTENT_FORMS:
        raise Http404
    model, what = CONTENT_FORMS[section].model, _SECTIONS[section][0]
    found = None if pk is None else get_object_or_404(model, competition=competition, pk=pk)
    thing = found or model(competition=competition)
    form = CONTENT_FORMS[section](posted(request), thing, request.FILES or None)
    if found and "delete" in request.POST:
        delete_content(form.thing, request.user)
        messages.success(request, f"Deleted the {what}.")
    elif form.is_valid():
        save_content(form.changed_thing(), request.user)
        messages.success(request, f"Saved the {what}.")
    else:
        title = f"The {what} {found}" if found else f"A new {what}"
        context = {"form": form, "title": title, "can_delete": found is not None}
        return competition_page(request, competition, "organizing/edit.html", context)
    return redirect("content", competition.slug)
