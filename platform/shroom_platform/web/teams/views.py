from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from shroom_platform.competitions.models import Competition
from shroom_platform.teams.membership import membership, owes_acceptance, register, team_of
from shroom_platform.teams.models import Team
from shroom_platform.web import lookups
from shroom_platform.web.actions import ActionForm, acted
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, competition_page, signed_in
from shroom_platform.web.teams import forms


@signed_in
def team(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    member = membership(request.user, competition)
    if member is None:
        return _register(request, competition, None)
    actions: list[ActionForm[Any]] = [forms.Leave(request, member)]
    if member.is_approved:
        actions[:0] = [each(request, member.team) for each in (forms.Rename, forms.RenewInvitation)]
    owes = owes_acceptance(request.user, competition)
    if acted([*actions, forms.AcceptTerms(request, competition)]):
        return redirect("team", slug)
    context = {"member": member, "actions": actions, "owes_acceptance": owes}
    return competition_page(request, competition, "teams/team.html", context)


@signed_in
def join(request: UserRequest, slug: str, invitation: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    invited_to = get_object_or_404(competition.teams, invitation=invitation)
    return _register(request, competition, invited_to)


def _register(
    request: UserRequest, competition: Competition, invited_to: Team | None
) -> HttpResponse:
    form = forms.RegistrationForm(posted(request))
    form.fit_to(competition, invited_to)
    if form.is_valid():
        with refusals_shown_on(form):
            accepts = form.cleaned_data.get("accepts", False)
            register(
                request.user, competition, invited_to or form.cleaned_data["name"], accepts=accepts
            )
            if team_of(request.user, competition):
                messages.success(request, "Your team is ready. You can upload predictions now.")
            return redirect("team", competition.slug)
    context = {"form": form, "invited_to": invited_to}
    return competition_page(request, competition, "teams/register.html", context)
