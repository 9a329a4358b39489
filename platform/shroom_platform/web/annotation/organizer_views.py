"""The organizers' pages for annotators, their votes and their agreement."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.annotation import projects, vote_tables
from shroom_platform.annotation.quality import progress, quality, recent_skips
from shroom_platform.annotation.release_checks import taken_names
from shroom_platform.annotation.selections import pools_of
from shroom_platform.competitions.models import Competition
from shroom_platform.web.actions import outcome_shown
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import RulesForm, VotesForm
from shroom_platform.web.annotation.pages import project_page, table_download
from shroom_platform.web.forms import posted
from shroom_platform.web.http import (
    UserRequest,
    is_htmx,
    organizing,
    status_of,
)
from shroom_platform.web.plans import carry_out
from shroom_scoring import Refused


@organizing
def overview(request: UserRequest, competition: Competition) -> HttpResponse:
    project = lookups.project(competition)
    context = {
        "pools": pools_of(project),
        "progress": progress(project),
        "taken_names": taken_names(project),
    }
    return project_page(request, project, "overview", context)


@organizing
def annotators(request: UserRequest, competition: Competition) -> HttpResponse:
    project = lookups.project(competition)
    if "renew" in request.POST:
        carry_out(request, projects.plan_renewing_invitation(project, request.user))
        messages.success(request, "The invitation has a new link. The old one no longer works.")
        return redirect("annotators", competition.slug)
    form = RulesForm(posted(request), project)
    if form.is_valid():
        projects.change_rules(project, form.cleaned_data, request.user)
        messages.success(request, "Saved.")
        return redirect("annotators", competition.slug)
    joined = [
        (each, projects.items_seen(project, each.user))
        for each in competition.annotators.select_related("user")
    ]
    return project_page(request, project, "annotators", {"form": form, "joined": joined})


@require_POST
@organizing
def remove_annotator(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    if annotator := competition.annotators.filter(pk=pk).first():
        with outcome_shown(request, "Removed. They can join a team, or join again with the link."):
            project = lookups.project(competition)
            carry_out(request, projects.plan_removing_annotator(project, annotator, request.user))
    return redirect("annotators", competition.slug)


@organizing
def agreement(request: UserRequest, competition: Competition) -> HttpResponse:
    project = lookups.project(competition)
    context = {
        "progress": progress(project),
        "quality": quality(project, request.user),
        "skips": recent_skips(project),
    }
    return project_page(request, project, "quality", context)


@require_POST
@organizing
def switch_voter(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    """Exclude or restore an annotator's votes."""
    voter = lookups.voter(competition, pk)
    projects.set_excluded(voter, "exclude" in request.POST, request.user)
    outcome = "no longer count" if voter.is_excluded else "count again"
    missing = f"Votes still needed: {voter.project.votes_missing:,}."
    messages.success(request, f"The votes of {voter} {outcome}. {missing}")
    return redirect("annotation_quality", competition.slug)


@organizing
def votes(request: UserRequest, competition: Competition) -> HttpResponse:
    project = lookups.project(competition)
    form = VotesForm(posted(request), request.FILES or None)
    context: dict[str, Any] = {"form": form, "competition": competition}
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


@organizing
def items_file(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = vote_tables.items_table(lookups.project(competition), request.user)
    return table_download(competition, "items", table)


@organizing
def votes_file(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = vote_tables.votes_table(lookups.project(competition), request.user)
    return table_download(competition, "votes", table)
