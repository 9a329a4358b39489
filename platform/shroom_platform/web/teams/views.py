"""Registering for a competition, and the page of one's own team."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from shroom_platform.competitions.models import Competition
from shroom_platform.teams.membership import (
    membership,
    must_accept_terms,
    obstacle_to_joining,
    obstacle_to_leaving,
    register,
    team_of,
)
from shroom_platform.teams.models import Team
from shroom_platform.web import lookups
from shroom_platform.web.actions import ActionForm, run_posted_action
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, competition_page, locked_for_edits, signed_in
from shroom_platform.web.lookups import inviting_team
from shroom_platform.web.teams import forms


@signed_in
def team(request: UserRequest, slug: str) -> HttpResponse:
    """Show the user's team, or the registration form if they have none."""
    competition = lookups.competition(request.user, slug)
    member = membership(request.user, competition)
    if member is None:
        return _register(request, competition, None)
    with locked_for_edits(request, competition, member.team):
        actions: list[ActionForm[Any]] = []
        if member.is_approved:
            actions.append(forms.EditProfile(request, member.team))
            actions.append(forms.Rename(request, member.team))
            actions.append(forms.RenewInvitation(request, member.team))
        actions.append(forms.Leave(request, member))
        if run_posted_action([*actions, forms.AcceptTerms(request, competition)]):
            return redirect("team", slug)
    context = {
        "member": member,
        "actions": actions,
        "must_accept_terms": must_accept_terms(request.user, competition),
    }
    return competition_page(request, competition, "teams/team.html", context)


@signed_in
def join(request: UserRequest, slug: str, invitation: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    invited_to = inviting_team(competition, invitation)
    return _register(request, competition, invited_to)


def _register(
    request: UserRequest, competition: Competition, invited_to: Team | None
) -> HttpResponse:
    member = membership(request.user, competition)
    if member and member.team == invited_to:
        return redirect("team", competition.slug)
    form = forms.RegistrationForm(posted(request))
    form.fit_to(competition, invited_to, member)
    if form.is_valid():
        with refusals_shown_on(form):
            accepts = form.cleaned_data.get("accepts", False)
            team_or_name = invited_to or form.cleaned_data["name"]
            leaves = form.cleaned_data.get("leaves", False)
            register(request.user, competition, team_or_name, accepts=accepts, leaves=leaves)
            if team_of(request.user, competition):
                messages.success(request, "Your team is ready. You can upload predictions now.")
            return redirect("team", competition.slug)
    context = {
        "form": form,
        "invited_to": invited_to,
        "member": member,
        "obstacle": (invited_to and obstacle_to_joining(invited_to))
        or (member and obstacle_to_leaving(member)),
    }
    return competition_page(request, competition, "teams/register.html", context)
