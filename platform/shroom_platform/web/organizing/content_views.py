"""Editing pages, announcements, files, questions and bundles."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.content import plan_deleting_content, save_content
from shroom_platform.organizing.forms import CONTENT_FORMS
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, competition_page, organizing
from shroom_platform.web.organizing import lookups
from shroom_platform.web.plans import carry_out

_SECTIONS = {
    "pages": ("page", "Further pages, such as an FAQ. The overview links to them."),
    "announcements": ("announcement", "Shown on the overview, newest first."),
    "files": ("file", "A participant kit, say. Each can wait for a release time."),
    "questions": ("question", "Asked with each upload. Teams can answer after the deadline too."),
    "bundles": ("bundle", "A data release, with its card, licence and citation. It is under Data."),
}
"""For each sort of content, its name in the singular and a hint."""


@organizing
def content(request: UserRequest, competition: Competition) -> HttpResponse:
    sections = [
        (name, *_SECTIONS[name], form.stored_in(competition))
        for name, form in CONTENT_FORMS.items()
    ]
    return competition_page(request, competition, "organizing/content.html", {"sections": sections})


@organizing
def edit_content(
    request: UserRequest, competition: Competition, section: str, pk: int | None = None
) -> HttpResponse:
    instance = lookups.content(competition, section, pk)
    is_new = pk is None
    noun, _ = _SECTIONS[section]
    form = CONTENT_FORMS[section](posted(request), instance, request.FILES or None)
    if not is_new and "delete" in request.POST and not form.conflicts:
        carry_out(request, plan_deleting_content(instance, request.user))
        messages.success(request, f"Deleted the {noun}.")
    elif form.is_valid():
        save_content(form.changed_instance(), request.user)
        messages.success(request, f"Saved the {noun}.")
    else:
        title = f"A new {noun}" if is_new else f"The {noun} {instance}"
        context = {"form": form, "title": title, "can_delete": not is_new}
        return competition_page(request, competition, "organizing/edit.html", context)
    return redirect("content", competition.slug)
