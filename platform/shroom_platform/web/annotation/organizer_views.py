"""The organizers' annotation pages: selections, annotators, quality, stalls and releases."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.annotation import assignments, projects, releases, selections, vote_tables
from shroom_platform.annotation.models import Project
from shroom_platform.annotation.projects import project_of
from shroom_platform.annotation.quality import progress, quality, recent_skips
from shroom_platform.annotation.release_checks import taken_names, undecided_items
from shroom_platform.annotation.release_options import ReleaseOptions
from shroom_platform.annotation.selections import pools_of, selection_summaries
from shroom_platform.annotation.stalls import holds, stalls
from shroom_platform.common.plans import Unconfirmed
from shroom_platform.common.tables import Table
from shroom_platform.competitions.models import Competition
from shroom_platform.web.actions import outcome_shown
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import (
    ReleaseForm,
    RulesForm,
    SelectionForm,
    UnfinishedForm,
    VotesForm,
)
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    organizing,
    status_of,
)
from shroom_platform.web.plans import CONFIRMED, carry_out
from shroom_scoring import Refused
from shroom_scoring.problems import printable


def project_page(
    request: UserRequest, project: Project, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Render `annotation/NAME.html` in the competition's frame."""
    context = {"project": project, **context}
    return competition_page(
        request, project.competition, f"annotation/{name}.html", context, status
    )


def table_download(competition: Competition, name: str, table: Table) -> HttpResponseBase:
    return download(f"{competition.slug}.{name}.csv", [table.as_csv_file()], "text/csv")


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
    key = printable(request.GET.get("item", "").strip()[:500])
    undecided = undecided_items(project)
    context = {
        "form": form,
        "key": key,
        "found": project.items.filter(key=key, is_dropped=False).order_by("pk")[:PAGE_SIZE],
        "undecided": project.items.filter(pk__in=undecided[:PAGE_SIZE]).order_by("pk"),
        "undecided_count": len(undecided),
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
    if data["takes_undecided"]:
        ids += undecided_items(project)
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
            options = ReleaseOptions(**form.cleaned_data)
            if is_releasing := CONFIRMED in request.POST:
                with suppress(Unconfirmed):
                    contents = releases.release_contents(project, options)
                    carry_out(request, releases.plan_release(project, contents, request.user))
                    text = "Released. The splits are now the competition's data."
                    messages.success(request, text)
                    return redirect("release_dataset", competition.slug)
            contents = releases.release_contents(project, options)
            plan = releases.plan_release(project, contents, request.user)
            context |= {"contents": contents, "plan": plan, "has_changed": is_releasing}
    return project_page(request, project, "release", context)


@organizing
def export(request: UserRequest, competition: Competition) -> HttpResponseBase:
    last, spellings = lookups.last_release(competition), competition.kind.schema.spellings
    spelling = request.GET.get("spelling", spellings[0])
    if spelling not in spellings:
        raise BadRequest
    with_gold = request.GET.get("gold") == "true"
    archive = releases.archive(last, spelling, request.user, with_hidden_gold=with_gold)
    return download(archive.name, [archive.content], "application/zip")


@organizing
def ids_file(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = releases.origins_table(lookups.last_release(competition), request.user)
    return table_download(competition, "ids", table)
