"""The organizers' pages of teams."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from shroom_platform.competitions.models import Competition
from shroom_platform.organizing import approaches, roster
from shroom_platform.organizing.teams import approve, plan_removing_member
from shroom_platform.web.actions import outcome_shown, run_posted_action
from shroom_platform.web.http import UserRequest, competition_page, download, organizing
from shroom_platform.web.organizing import lookups
from shroom_platform.web.organizing import team_forms as forms
from shroom_platform.web.plans import carry_out
from shroom_platform.web.teams.forms import EditProfile, Rename
from shroom_scoring.problems import printable

PAGE_SIZE = 50


@organizing
def teams(request: UserRequest, competition: Competition) -> HttpResponse:
    actions = [forms.Activate(request, competition), forms.ResetLink(request, competition)]
    if run_posted_action(actions):
        return redirect("teams", competition.slug)
    search = printable(request.GET.get("q", "").strip()[:200])
    pages = Paginator(roster.find_teams(competition, search), PAGE_SIZE)
    context = {
        "actions": actions,
        "search": search,
        "waiting": roster.applicants(competition),
        "addresses": roster.members_with_email(competition),
        "page": pages.get_page(request.GET.get("page")),
    }
    return competition_page(request, competition, "organizing/teams.html", context)


@organizing
def team(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    found = lookups.team(competition, pk)
    ruling = forms.Reinstate if found.disqualified_for else forms.Disqualify
    form_classes = (
        Rename,
        EditProfile,
        forms.Extend,
        forms.FileForTeam,
        forms.Move,
        forms.Merge,
        ruling,
    )
    actions = [form_class(request, found) for form_class in form_classes]
    if run_posted_action(actions):
        # A merge deletes the team, and so may moving its last member.
        if lookups.team_exists(competition, pk):
            return redirect("organized_team", competition.slug, pk)
        return redirect("teams", competition.slug)
    members = roster.members_with_acceptances(found)
    context = {"shown": found, "members": members, "actions": actions}
    return competition_page(request, competition, "organizing/team.html", context)


@require_POST
@organizing
def decide_member(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    """Approve or remove a person, according to the button that was pressed."""
    member = lookups.member(competition, pk)
    if "approve" in request.POST:
        with outcome_shown(request, f"{member} is approved."):
            approve(member, request.user)
    if "remove" in request.POST:
        with outcome_shown(request, f"{member} is removed."):
            carry_out(request, plan_removing_member(member, request.user))
    return redirect("teams", competition.slug)


@organizing
def export_contacts(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = roster.export_contacts(competition, request.user)
    return download(f"{competition.slug}.contacts.csv", [table.as_csv_file()])


@organizing
def export_teams(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = approaches.export_teams(competition, request.user)
    return download(f"{competition.slug}.teams.csv", [table.as_csv_file()])
