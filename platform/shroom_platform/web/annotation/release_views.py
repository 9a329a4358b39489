"""The organizers' pages for releasing and exporting the dataset."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.annotation import exporting, releasing
from shroom_platform.annotation.projects import project_of
from shroom_platform.annotation.release_checks import taken_names
from shroom_platform.annotation.terms import Terms
from shroom_platform.competitions.models import Competition
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import ReleaseForm
from shroom_platform.web.annotation.pages import project_page, table_download
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, download, organizing


@organizing
def release(request: UserRequest, competition: Competition) -> HttpResponse:
    """Preview a release, or carry it out if the preview's fingerprint is posted too."""
    project = project_of(competition)
    form = ReleaseForm(posted(request), project)
    context: dict[str, Any] = {
        "form": form,
        "last": project.last_release,
        "taken_names": taken_names(project),
    }
    if form.is_valid():
        with refusals_shown_on(form):
            terms = Terms(**form.cleaned_data)
            if fingerprint := request.POST.get("fingerprint"):
                releasing.release(project, terms, fingerprint, request.user)
                messages.success(request, "Released. The splits are now the competition's data.")
                return redirect("release_dataset", competition.slug)
            context["plan"] = releasing.plan_release(project, terms)
    return project_page(request, project, "release", context)


@organizing
def export(request: UserRequest, competition: Competition) -> HttpResponseBase:
    last, spellings = lookups.last_release(competition), competition.kind.spellings
    spelling = request.GET.get("spelling", spellings[0])
    if spelling not in spellings:
        raise BadRequest
    with_gold = request.GET.get("gold") == "true"
    archive = exporting.archive(last, spelling, request.user, with_hidden_gold=with_gold)
    return download(archive.name, [archive.content], "application/zip")


@organizing
def ids_file(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = exporting.origins_table(lookups.last_release(competition), request.user)
    return table_download(competition, "ids", table)
