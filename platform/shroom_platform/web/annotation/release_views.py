"""The organizers' pages for releasing and exporting the dataset."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.annotation import exporting, releasing
from shroom_platform.annotation.card import Terms
from shroom_platform.annotation.models import Project, Release
from shroom_platform.audit.log import record
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import ReleaseForm
from shroom_platform.web.annotation.organizer_views import project_page, table_download
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, download, signed_in


def _last_release(project: Project) -> Release:
    if last := project.last_release:
        return last
    raise Http404


@signed_in
def release(request: UserRequest, slug: str) -> HttpResponse:
    project = lookups.organized_project(request.user, slug)
    form = ReleaseForm(posted(request), project)
    context: dict[str, Any] = {"form": form, "last": project.last_release}
    if form.is_valid():
        with refusals_shown_on(form):
            terms = Terms(**form.cleaned_data)
            if fingerprint := request.POST.get("fingerprint"):
                releasing.release(project, terms, fingerprint, request.user)
                messages.success(request, "Released. The splits are now the competition's data.")
                return redirect("release_dataset", slug)
            context["plan"] = releasing.plan_release(project, terms)
    return project_page(request, project, "release", context)


@signed_in
def export(request: UserRequest, slug: str) -> HttpResponseBase:
    project = lookups.organized_project(request.user, slug)
    last, spellings = _last_release(project), project.kind.spellings
    spelling = request.GET.get("spelling", spellings[0])
    if spelling not in spellings:
        raise BadRequest
    if with_gold := request.GET.get("gold") == "true":
        record(
            project.competition, request.user, "download", "Exported the dataset with hidden gold."
        )
    content = exporting.archive(last, spelling, request.user, with_hidden_gold=with_gold)
    return download(f"{slug}{'.hidden-gold' * with_gold}.zip", [content], "application/zip")


@signed_in
def ids_file(request: UserRequest, slug: str) -> HttpResponseBase:
    project = lookups.organized_project(request.user, slug)
    return table_download(project, "ids", exporting.origins_table(_last_release(project)))
