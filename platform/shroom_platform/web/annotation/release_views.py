"""The organizers' pages for releasing and exporting the dataset."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.annotation import exporting, releasing
from shroom_platform.annotation.release_checks import taken_names
from shroom_platform.annotation.terms import Terms
from shroom_platform.common.plans import Unconfirmed
from shroom_platform.competitions.models import Competition
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import ReleaseForm
from shroom_platform.web.annotation.pages import project_page, table_download
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, download, organizing
from shroom_platform.web.plans import CONFIRMED, carry_out


@organizing
def release(request: UserRequest, competition: Competition) -> HttpResponse:
    """Preview a release, or carry it out if the preview is confirmed."""
    project = lookups.project(competition)
    form = ReleaseForm(posted(request), project)
    context: dict[str, Any] = {
        "form": form,
        "last": project.last_release,
        "taken_names": taken_names(project),
    }
    if form.is_valid():
        with refusals_shown_on(form):
            terms = Terms(**form.cleaned_data)
            if is_releasing := CONFIRMED in request.POST:
                with suppress(Unconfirmed):
                    contents = releasing.release_contents(project, terms)
                    carry_out(request, releasing.plan_release(project, contents, request.user))
                    text = "Released. The splits are now the competition's data."
                    messages.success(request, text)
                    return redirect("release_dataset", competition.slug)
            contents = releasing.release_contents(project, terms)
            plan = releasing.plan_release(project, contents, request.user)
            context |= {"contents": contents, "plan": plan, "has_changed": is_releasing}
    return project_page(request, project, "release", context)


@organizing
def export(request: UserRequest, competition: Competition) -> HttpResponseBase:
    last, spellings = lookups.last_release(competition), competition.kind.schema.spellings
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
