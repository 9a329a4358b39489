"""The organizers' pages of teams."""

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.teams import approve, contacts
from shroom_platform.teams.membership import remove_member
from shroom_platform.web.actions import acted, outcome_shown
from shroom_platform.web.http import UserRequest, competition_page, download, organizing
from shroom_platform.web.organizing import team_forms as forms
from shroom_platform.web.teams.forms import Rename
from shroom_scoring.problems import printable

PAGE_SIZE = 50


@organizing
def teams(request: UserRequest, competition: Competition) -> HttpResponse:
    actions = [forms.Activate(request, competition), forms.ResetLink(request, competition)]
    if acted(actions):
        return redirect("teams", competition.slug)
    found = competition.teams.all()
    if search := printable(request.GET.get("q", "").strip()[:200]):
        people = Q(user__username__icontains=search) | Q(user__email__icontains=search)
        has_person = Exists(competition.members.filter(people, team=OuterRef("pk")))
        found = found.filter(Q(name__icontains=search) | has_person)
    found = found.annotate(uploads=Count("submissions")).order_by("name_key")
    members = competition.members.select_related("user", "team")
    context = {
        "actions": actions,
        "search": search,
        "waiting": members.filter(is_approved=False),
        "addresses": members.filter(is_approved=True).exclude(user__email=""),
        "page": Paginator(found.prefetch_related("members__user"), PAGE_SIZE).get_page(
            request.GET.get("page")
        ),
    }
    return competition_page(request, competition, "organizing/teams.html", context)


@organizing
def team(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    found = get_object_or_404(competition.teams, pk=pk)
    ruling = forms.Reinstate if found.disqualified_for else forms.Disqualify
    kinds = (Rename, forms.Extend, forms.FileForTeam, forms.Move, forms.Merge, ruling)
    actions = [kind(request, found) for kind in kinds]
    if acted(actions):
        if competition.teams.filter(pk=pk).exists():
            return redirect("organized_team", competition.slug, pk)
        return redirect("teams", competition.slug)
    acceptances = competition.acceptances.filter(user__memberships__team=found)
    latest = {each.user_id: each for each in acceptances}
    members = [
        (member, latest.get(member.user_id)) for member in found.members.select_related("user")
    ]
    context = {"shown": found, "members": members, "actions": actions}
    return competition_page(request, competition, "organizing/team.html", context)


@require_POST
@organizing
def decide_member(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    member = get_object_or_404(competition.members, pk=pk)
    for name, action, outcome in (
        ("approve", approve, "approved"),
        ("remove", remove_member, "removed"),
    ):
        if name in request.POST:
            with outcome_shown(request, f"{member} is {outcome}."):
                action(member, request.user)
    return redirect("teams", competition.slug)


@organizing
def export_contacts(request: UserRequest, competition: Competition) -> HttpResponseBase:
    return download(f"{competition.slug}.contacts.csv", [contacts(competition).as_csv_file()])
