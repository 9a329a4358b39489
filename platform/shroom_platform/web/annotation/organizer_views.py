"""The organizers' pages for annotators, their votes and their agreement."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.annotation import projects, vote_tables
from shroom_platform.annotation.models import Project
from shroom_platform.annotation.quality import progress, quality, recent_skips
from shroom_platform.annotation.selecting import pools_of
from shroom_platform.audit.log import record, record_hourly
from shroom_platform.common.tables import Table
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import RulesForm, VotesForm
from shroom_platform.web.forms import posted
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    signed_in,
    status_of,
)
from shroom_scoring import Refused


def project_page(
    request: UserRequest, project: Project, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    context = {"project": project, **context}
    return competition_page(
        request, project.competition, f"annotation/{name}.html", context, status
    )


def table_download(project: Project, name: str, table: Table) -> HttpResponseBase:
    return download(f"{project.competition.slug}.{name}.csv", [table.as_csv_file()], "text/csv")


@signed_in
def overview(request: UserRequest, slug: str) -> HttpResponse:
    project = lookups.organized_project(request.user, slug)
    context = {"pools": pools_of(project), "progress": progress(project)}
    return project_page(request, project, "overview", context)


@signed_in
def annotators(request: UserRequest, slug: str) -> HttpResponse:
    project = lookups.organized_project(request.user, slug)
    if "renew" in request.POST:
        projects.renew_invitation(project)
        messages.success(request, "The invitation has a new link. The old one no longer works.")
        return redirect("annotators", slug)
    form = RulesForm(posted(request), project)
    if form.is_valid():
        projects.change_rules(project, form.cleaned_data, request.user)
        messages.success(request, "Saved.")
        return redirect("annotators", slug)
    joined = project.competition.annotators.select_related("user")
    return project_page(request, project, "annotators", {"form": form, "joined": joined})


@signed_in
def agreement(request: UserRequest, slug: str) -> HttpResponse:
    project = lookups.organized_project(request.user, slug)
    record_hourly(project.competition, request.user, "download", "Read the annotators' votes.")
    context = {
        "progress": progress(project),
        "quality": quality(project),
        "skips": recent_skips(project),
    }
    return project_page(request, project, "quality", context)


@require_POST
@signed_in
def switch_voter(request: UserRequest, slug: str, pk: int) -> HttpResponse:
    project = lookups.organized_project(request.user, slug)
    voter = get_object_or_404(project.voters, pk=pk)
    projects.set_excluded(voter, "exclude" in request.POST, request.user)
    outcome = "no longer count" if voter.is_excluded else "count again"
    missing = f"Votes still needed: {voter.project.votes_missing:,}."
    messages.success(request, f"The votes of {voter} {outcome}. {missing}")
    return redirect("annotation_quality", slug)


@signed_in
def votes(request: UserRequest, slug: str) -> HttpResponse:
    project = lookups.organized_project(request.user, slug)
    form = VotesForm(posted(request), request.FILES or None)
    context: dict[str, Any] = {"form": form, "competition": project.competition}
    status = 200
    if form.is_bound:
        try:
            file = form.checked_file()
            context["imported"] = vote_tables.import_votes(
                project, file, request.user, replace=form.cleaned_data["replace"]
            )
        except Refused as refused:
            context["problems"], status = refused.problems, status_of(refused)
    if is_htmx(request):
        return render(request, "annotation/_imported.html", context, status=status)
    return project_page(request, project, "votes", context, status)


@signed_in
def items_file(request: UserRequest, slug: str) -> HttpResponseBase:
    project = lookups.organized_project(request.user, slug)
    return table_download(project, "items", vote_tables.items_table(project))


@signed_in
def votes_file(request: UserRequest, slug: str) -> HttpResponseBase:
    project = lookups.organized_project(request.user, slug)
    record(project.competition, request.user, "download", "Downloaded the annotators' votes.")
    return table_download(project, "votes", vote_tables.votes_table(project))
