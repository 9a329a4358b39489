from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from shroom_platform import lookups
from shroom_platform.site.forms import posted, refusals_shown_on
from shroom_platform.site.http import UserRequest, competition_page, signed_in
from shroom_platform.teams.actions import found_team, join_team
from shroom_platform.teams.models import LONGEST_TEAM_NAME


class TeamForm(forms.Form):
    name = forms.CharField(
        label="Team name", max_length=LONGEST_TEAM_NAME, help_text="Shown on the leaderboards."
    )


@signed_in
def team(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(slug)
    form = TeamForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            found_team(request.user, competition, form.cleaned_data["name"])
            messages.success(request, "Your team is ready. You can upload predictions now.")
            return redirect("team", slug)
    return competition_page(request, competition, "teams/team.html", {"form": form})


@signed_in
def join(request: UserRequest, slug: str, invitation: str) -> HttpResponse:
    competition = lookups.competition(slug)
    invited_to = get_object_or_404(competition.teams, invitation=invitation)
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            join_team(request.user, invited_to)
            return redirect("team", slug)
    context = {"form": form, "invited_to": invited_to}
    return competition_page(request, competition, "teams/join.html", context)
